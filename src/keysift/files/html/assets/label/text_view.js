// One text, with the model's key sentence, and the sentences that the user marks as the reason.

import { button } from "../shared/components.js";
import { element, fill } from "../shared/elements.js";
import { counted, directionOf, withLineBreaks } from "../shared/phrasing.js";

/** @import {Card, Span} from "./types.js" */

const LONG_TEXT = 420; // characters, from which the type is smaller
const PADDING = "\uffff"; // Unicode keeps it for such inner uses
const SHOWN_AT_FIRST = 12_000; // laying out more would delay the text

/** @type {(one: Span, other: Span) => boolean} */
const overlap = (one, other) => one[0] < other[1] && other[0] < one[1];

export class TextView {
  view = element("div", { id: "text", dir: "auto", tabindex: 0, role: "region", "aria-label": "The text" });
  /** Quotes the key sentence where a long text has it out of sight. */
  keySentence = element("button", {
    id: "key-sentence",
    type: "button",
    hidden: true,
    onclick: () => this.view.querySelector(".key-sentence")?.scrollIntoView({ block: "nearest" }),
  });
  /** @type {{span: Span, node: HTMLElement}[]} */
  #sentences = [];
  /** @type {Span[]} The reason. */
  quotes = [];
  #cursor = -1;
  #onMark;

  /** @param {(words: string) => void} onMark Gets the reason's words whenever they change. */
  constructor(onMark) {
    this.#onMark = onMark;
  }

  /** @param {Card} card */
  show(card) {
    this.quotes = card.answer?.quotes ?? [];
    this.#cursor = -1;
    this.view.classList.toggle("long", card.text.length > LONG_TEXT);
    this.view.dir = directionOf(card.text);
    this.#draw(card, SHOWN_AT_FIRST);
    this.view.scrollTop = 0;
    this.#quoteKeySentence(card);
  }

  /** @param {Card} card */
  #quoteKeySentence({ text, key_sentence: span }) {
    this.keySentence.hidden = true;
    if (!span || text.length <= LONG_TEXT) return;
    const bottom = this.view.querySelector(".key-sentence")?.getBoundingClientRect().bottom ?? Infinity;
    if (bottom <= this.view.getBoundingClientRect().bottom) return;
    const words = Array.from(text.slice(0, 2 * span[1]))
      .slice(...span)
      .join("");
    const quote = element("span", { class: "clamped", dir: this.view.dir }, withLineBreaks(words));
    fill(this.keySentence, element("span", { class: "eyebrow" }, "Key sentence, further down"), quote);
    this.keySentence.hidden = false;
  }

  /**
   * @param {Card} card
   * @param {number} limit In code points.
   */
  #draw(card, limit) {
    const characters = Array.from(withLineBreaks(card.text.slice(0, 2 * limit), PADDING)).slice(0, limit);
    /** @type {(start: number, end?: number) => string} */
    const cut = (start, end) => characters.slice(start, end).join("").replaceAll(PADDING, "");
    const spans = card.sentences.filter(([start]) => start < limit);
    this.#sentences = spans.map((span, place) => {
      const node = element("span", { class: "sentence", onclick: () => this.#click(place) }, cut(...span));
      node.classList.toggle("key-sentence", card.key_sentence !== null && overlap(span, card.key_sentence));
      return { span, node };
    });
    const pieces = this.#sentences.flatMap(({ span, node }, place) => [
      cut(spans[place - 1]?.[1] ?? 0, span[0]),
      node,
    ]);
    const hidden = card.text.length - characters.join("").length;
    const rest =
      hidden > 0 && button(`Show ${counted(hidden, "more character")}`, () => this.#draw(card, 10 * limit));
    fill(this.view, pieces, cut(spans.at(-1)?.[1] ?? 0), rest);
    this.#paint();
  }

  #paint() {
    for (const { span, node } of this.#sentences) {
      node.classList.toggle(
        "reason",
        this.quotes.some((quote) => overlap(quote, span)),
      );
    }
  }

  /** @param {Span[]} quotes */
  mark(quotes) {
    this.quotes = quotes.sort((one, other) => one[0] - other[0]);
    if (!quotes.length) this.#cursor = -1;
    this.#paint();
    this.#onMark([...this.view.querySelectorAll(".reason")].map((node) => node.textContent).join(" "));
  }

  /** @param {number} place */
  #click(place) {
    if (getSelection()?.isCollapsed === false) return; // the user is copying
    const { span } = this.#sentences[place];
    const others = this.quotes.filter((quote) => !overlap(quote, span));
    this.#cursor = place;
    this.mark(others.length < this.quotes.length ? others : [...others, span]);
  }

  /**
   * Marks the next or the previous sentence. Past either end, none is marked.
   * @param {1 | -1} step
   * @param {boolean} keepsOthers
   */
  markNext(step, keepsOthers) {
    const place = this.#cursor < 0 && step < 0 ? this.#sentences.length - 1 : this.#cursor + step;
    const sentence = this.#sentences[place];
    if (!sentence) return keepsOthers ? undefined : this.mark([]);
    this.#cursor = place;
    const others = keepsOthers ? this.quotes.filter((quote) => !overlap(quote, sentence.span)) : [];
    this.mark([...others, sentence.span]);
    sentence.node.scrollIntoView({ block: "nearest" });
  }

  /** @param {1 | -1} step */
  turnPage(step) {
    this.view.scrollBy(0, 0.85 * step * this.view.clientHeight);
  }
}
