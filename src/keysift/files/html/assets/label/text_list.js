// A list of texts, in which one is opened, or several get the same answer.

import { button, emptyState, keyCap, whileBusy } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { counted, directionOf, inLines, number } from "../shared/phrasing.js";
import { labelInTurn } from "./label_screen.js";
import { toastError } from "./messages.js";
import { save } from "./saving.js";
import { call, project } from "./server.js";
import { toastWithUndo } from "./undoing.js";
import { answerChip, answerWords, categoryList } from "./wording.js";

/** @import {Entry, Listing} from "./types.js" */
/** @typedef {{route: string, query: object, title: string, ifEmpty: [title: string, explanation: string]}} Source */

const PAGE = 30;
const LABELLERS = { person: "You said", llm: "The LLM said", file: "Your file says" };

export class TextList {
  view = element("div", { class: "stack" });
  #turn = 0;
  /** @type {[title: string, texts: number[]]} */
  #listed = ["", []];

  goThrough() {
    if (this.#listed[1].length) labelInTurn(...this.#listed);
  }

  /** @param {Source} source */
  async show(source, limit = PAGE) {
    const turn = ++this.#turn;
    /** @type {Listing | undefined} */
    const listing = await call(source.route, { ...source.query, limit }).catch(toastError);
    if (!listing || turn !== this.#turn) return;
    const { total, entries } = listing;
    const numbers = entries.map((entry) => entry.number);
    this.#listed = [source.title, numbers];
    if (!total) return void fill(this.view, emptyState(...source.ifEmpty));
    /** @type {(texts: number[], labels: string[]) => Promise<void>} */
    const answer = async (texts, labels) => {
      await save("answer", { texts, labels });
      toastWithUndo([`Saved ${counted(texts.length, "text")} as `, isolated(answerWords(labels)), "."]);
      await this.show(source, limit);
    };
    const ticks = entries.map((_, place) =>
      element("input", { type: "checkbox", "aria-label": `Select text ${place + 1}` }),
    );
    const rows = entries.map((entry, place) => {
      const open = button("Open", () => labelInTurn(source.title, [entry.number]), "quiet");
      const verdicts = source.route === "doubted" ? verdictButtons(entry, answer) : [];
      return element(
        "li",
        { class: "entry" },
        element("label", { class: "tick" }, ticks[place]),
        describe(entry),
        element("div", { class: "cluster" }, verdicts, open),
      );
    });
    const all = element("input", {
      type: "checkbox",
      onchange: () => ticks.forEach((tick) => (tick.checked = all.checked)),
    });
    const category = categoryList(
      project().categories.map(({ name }) => name),
      { "aria-label": "Category for the selected texts" },
    );
    const selected = () => numbers.filter((_, place) => ticks[place].checked);
    const apply = button(
      "Label selected",
      () => whileBusy(apply, () => answer(selected(), [category.value]), toastError),
      "",
      { disabled: true },
    );
    const count =
      entries.length < total ? `${entries.length} of ${counted(total, "text")}` : counted(total, "text");
    const toolbar = element(
      "div",
      { class: "toolbar cluster apart" },
      element(
        "label",
        { class: "tick" },
        all,
        element("span", { class: "for-screen-readers" }, "Select "),
        count,
      ),
      element(
        "div",
        { class: "cluster" },
        category,
        apply,
        button(["Go through them", keyCap("Enter")], () => this.goThrough(), "primary"),
      ),
    );
    const onchange = () => {
      const { length } = selected();
      apply.disabled = !length || !category.value;
      apply.textContent = length ? `Label ${number(length)} selected` : "Label selected";
      [all.checked, all.indeterminate] = [length === ticks.length, length > 0 && length < ticks.length];
    };
    const more = entries.length < total && button("Show more", () => this.show(source, limit + PAGE), "more");
    fill(
      this.view,
      element("div", { class: "surface", onchange }, toolbar, element("ul", { class: "divided" }, rows)),
      more,
    );
  }
}

/** @param {Entry} entry */
function describe({ excerpt, answer, is_edited: isEdited }) {
  const pieces = excerpt.map((piece, place) =>
    place % 2 ? element("mark", { class: "hit" }, piece) : inLines(piece),
  );
  const said =
    answer &&
    element(
      "p",
      { class: "cluster note small" },
      answer.labels && LABELLERS[answer.by],
      answerChip(answer.labels),
      isEdited && "The text has changed since.",
    );
  return element(
    "div",
    { class: "stack" },
    element("p", { class: "excerpt lines", dir: directionOf(excerpt.join("")) }, pieces),
    said,
  );
}

/**
 * @param {Entry} entry
 * @param {(texts: number[], labels: string[]) => Promise<void>} answer
 */
function verdictButtons({ number: text, guess, answer: given }, answer) {
  /** @type {(words: (string | Node)[], labels: string[]) => HTMLElement} */
  const verdict = (words, labels) => {
    const control = button(element("span", {}, words), () =>
      whileBusy(control, () => answer([text], labels), toastError),
    );
    return control;
  };
  const differs = guess && answerWords(guess) !== answerWords(given?.labels ?? null);
  return [
    given?.labels && verdict(["Keep"], given.labels),
    differs && verdict(["Change to ", isolated(answerWords(guess))], guess),
  ];
}
