// Finds texts by their words, so that they can be labelled.

import { element } from "../shared/elements.js";
import { pressesControl } from "./keyboard.js";
import { TextList } from "./text_list.js";
import { heading } from "./wording.js";

const PAUSE_MS = 200;
let query = "";

export class SearchScreen {
  #list = new TextList();
  #timer = 0;
  #field = element("input", {
    id: "search",
    class: "input",
    type: "search",
    dir: "auto",
    autofocus: true,
    value: query,
    placeholder: "Words, or a “phrase in quotes”",
    "aria-label": "Words to search for",
    oninput: () => this.#typed(),
  });
  view = element(
    "div",
    { class: "screen stack" },
    heading("Search", "Find examples of a rare category, and label them together. Esc goes back."),
    this.#field,
    this.#list.view,
  );

  constructor() {
    this.#search();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Escape") location.hash = "label";
    if (event.key === "Enter" && !pressesControl(event)) this.#list.goThrough();
    if (event.key === "Enter" && event.target === this.#field)
      this.#search()?.then(() => this.#list.goThrough());
  }

  #typed() {
    query = this.#field.value;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#search(), PAUSE_MS);
  }

  #search() {
    clearTimeout(this.#timer);
    this.#list.view.hidden = !query.trim();
    if (!query.trim()) return null;
    return this.#list.show({
      title: "Search",
      route: "search",
      query: { query },
      ifEmpty: ["No text has all these words", "Try fewer words. Only whole words are found."],
    });
  }
}
