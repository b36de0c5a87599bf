// The answers so far, with those that the model doubts first.

import { element } from "../shared/elements.js";
import { pressesControl } from "./keyboard.js";
import { TextList } from "./text_list.js";
import { heading } from "./wording.js";

/** @import {Source} from "./text_list.js" */

/** @type {Source[]} */
const SOURCES = [
  {
    title: "Doubted",
    route: "doubted",
    query: {},
    ifEmpty: ["Nothing to doubt", "Answers that look like slips will be listed here."],
  },
  {
    title: "All answers",
    route: "answers",
    query: {},
    ifEmpty: ["No answers yet", "Each answer will be listed here, the latest first."],
  },
  {
    title: "Skipped",
    route: "answers",
    query: { skipped: true },
    ifEmpty: ["Nothing was skipped", "Texts that you skip wait for you here."],
  },
];

let chosen = SOURCES[0];

export class ReviewScreen {
  #list = new TextList();
  #tabs = SOURCES.map((source) =>
    element(
      "button",
      { type: "button", onclick: (event) => (event.detail && event.target.blur(), this.#show(source)) },
      source.title,
    ),
  );
  view = element(
    "div",
    { class: "screen stack" },
    heading(
      "Review",
      "Take a second look, and change any answer. Yours is always final.",
      element("div", { class: "tabs" }, this.#tabs),
    ),
    this.#list.view,
  );

  constructor() {
    this.#show(chosen);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Enter" && !pressesControl(event)) this.#list.goThrough();
  }

  /** @param {Source} source */
  #show(source) {
    chosen = source;
    this.#tabs.forEach((tab, place) => (tab.ariaPressed = String(SOURCES[place] === source)));
    this.#list.show(source);
  }
}
