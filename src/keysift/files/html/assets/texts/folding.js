// Folds a long text to the lines around what the reader came for, so that the list can be skimmed.

import { element } from "../shared/elements.js";

const TALLEST_WHOLE = 640; // pixels

/**
 * @param {Element} text
 * @param {Element | undefined} mark
 */
function fold(text, mark) {
  const unfold = () => {
    text.classList.remove("folded");
    button.remove();
    text.setAttribute("tabindex", "-1");
    if (text instanceof HTMLElement) text.focus({ preventScroll: true });
  };
  const button = element(
    "button",
    { type: "button", class: "button quiet unfold screen-only", onclick: unfold },
    "Show the whole text",
  );
  text.classList.add("folded");
  text.after(button);
  if (!mark) return;
  const offset = mark.getBoundingClientRect().top - text.getBoundingClientRect().top;
  text.scrollTop = offset - text.clientHeight / 3;
}

/**
 * @param {HTMLElement[]} articles Already in the page.
 * @param {string[]} marks Selectors of what to keep in view, the most wanted first.
 */
export function foldLongTexts(articles, marks) {
  const texts = articles.flatMap((article) => [...article.querySelectorAll(".text")]);
  for (const text of texts.filter((text) => text.clientHeight > TALLEST_WHOLE)) {
    const [mark] = marks.flatMap((selector) => text.querySelector(selector) ?? []);
    fold(text, mark);
  }
}
