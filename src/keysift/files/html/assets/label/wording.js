// Words and small pieces that several screens share.

import { chip } from "../shared/components.js";
import { element } from "../shared/elements.js";
import { project } from "./server.js";

/** @import {Child} from "../shared/elements.js" */

/**
 * When finding, the two categories are the answers to a question.
 * @param {string} name
 */
export function displayName(name) {
  const { task, find } = project();
  if (task !== "find") return name;
  return name === find ? "Yes" : "No";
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
