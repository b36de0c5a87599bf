// Words and small pieces that several screens share.

import { chip, select } from "../shared/components.js";
import { element } from "../shared/elements.js";
import { project } from "./server.js";

/** @import {Attributes, Child} from "../shared/elements.js" */

/**
 * When finding, the two categories are the answers to a question.
 * @param {string} name
 */
export function displayName(name) {
  const { task, find } = project();
  if (task !== "find") return name;
  return name === find ? "Yes" : "No";
}

/** @param {string} name It may wrap after an underscore, as after a space. */
export function breakable(name) {
  return element(
    "bdi",
    {},
    name.split(/(?<=_)/).flatMap((part, place) => [place > 0 && element("wbr"), part]),
  );
}

/**
 * A list in which nothing is chosen at first, so that no category is taken by a slip.
 * @param {string[]} names
 * @param {Attributes} attributes
 */
export function categoryList(names, attributes) {
  /** @type {[string, string][]} */
  const options = names.map((name) => [name, displayName(name)]);
  return select([["", "Choose a category"], ...options], "", attributes);
}

/** @param {string[] | null} labels null for a skip. */
export function answerWords(labels) {
  if (labels === null) return "Skipped";
  // The marks keep a right-to-left name from changing places with its neighbours.
  const names = labels.map((name) => (labels.length > 1 ? `\u2068${name}\u2069` : displayName(name)));
  return names.join(", ") || "None of these";
}

/** @param {string[] | null} labels */
export function answerChip(labels) {
  return chip(answerWords(labels), labels ? "accent" : "");
}

/**
 * @param {string} title
 * @param {string} explanation
 * @param {Child[]} actions
 */
export function heading(title, explanation, ...actions) {
  const words = element("div", {}, element("h1", {}, title), element("p", {}, explanation));
  return element(
    "div",
    { class: "heading cluster apart" },
    words,
    element("div", { class: "cluster" }, actions),
  );
}

/** @param {string} typed Words with commas or line breaks between them. */
export function wordsIn(typed) {
  return typed
    .split(/[,،，、;\n]/)
    .map((word) => word.trim())
    .filter(Boolean);
}
