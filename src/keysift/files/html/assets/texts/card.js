// One text of the list: what a search reads of it, and its hits marked.

import { element } from "../shared/elements.js";
import { directionOf } from "../shared/phrasing.js";
import { hitsIn, plainForm } from "./search.js";

const LEFT_OUT = ".text small"; // stands for the cut part of a long text
const RARE_LETTER = "ǂ";

/** @param {Element} part */
function textNodes(part) {
  const walker = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  return nodes;
}

/**
 * A cut reads as letters, so that neither its notice nor half a word beside it is found.
 * @param {Text} node
 */
function wordsOf(node) {
  return node.parentElement?.matches(LEFT_OUT) ? RARE_LETTER.repeat(node.length) : node.data;
}

/**
 * @param {Element} part
 * @param {RegExp[]} patterns
 */
function markHits(part, patterns) {
  const nodes = textNodes(part);
  const hits = hitsIn(nodes.map(wordsOf).join(""), patterns);
  let offset = 0;
  for (const node of nodes) {
    const [first, last] = [offset, offset + node.length];
    offset = last;
    // From the end, so that splitting leaves the earlier places as they are.
    for (const [start, end] of hits.filter(([start, end]) => start < last && end > first).reverse()) {
      if (end < last) node.splitText(end - first);
      const hit = node.splitText(Math.max(0, start - first));
      hit.replaceWith(element("span", { class: "hit" }, hit.data));
    }
  }
}

export class Card {
  /** @type {Record<string, string>} */
  #plainForms = {};

  /** @param {HTMLElement} article As the macro `card` of cards.html writes it. */
  constructor(article) {
    this.article = article;
    this.row = Number(article.dataset.row);
    this.confidence = Number(article.dataset.confidence);
    this.groups = (article.dataset.groups ?? "").split(" ");
  }

  get isCut() {
    return this.article.querySelector(LEFT_OUT) !== null;
  }

  /**
   * @param {RegExp[]} patterns
   * @param {string} parts A selector of what to search.
   */
  hasAll(patterns, parts) {
    const read = (/** @type {Element} */ part) => textNodes(part).map(wordsOf).join("");
    return patterns.every((pattern) => {
      this.#plainForms[parts] ??= plainForm([...this.article.querySelectorAll(parts)].map(read).join("\0"));
      return this.#plainForms[parts].search(pattern) >= 0;
    });
  }

  /**
   * A copy to show.
   * @param {RegExp[]} patterns
   * @param {string} parts
   */
  marked(patterns, parts) {
    const copy = document.importNode(this.article, true);
    if (patterns.length) for (const part of copy.querySelectorAll(parts)) markHits(part, patterns);
    for (const text of copy.querySelectorAll(".text"))
      text.setAttribute("dir", directionOf(text.textContent));
    return copy;
  }
}
