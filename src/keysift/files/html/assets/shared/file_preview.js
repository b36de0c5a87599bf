// A file's first rows with the chosen columns tinted, and the lists that say how to read it.

import { field, select } from "./components.js";
import { element, fill } from "./elements.js";
import { directionOf, inLines } from "./phrasing.js";

/**
 * @typedef {object} FilePreview See apps/file_preview.py.
 * @property {string[]} sheets
 * @property {string | null} sheet
 * @property {string} encoding
 * @property {boolean} header
 * @property {{name: string, cells: string[]}[]} columns
 * @property {string[]} text
 * @property {string[]} label
 * @property {string | null} problem
 * @property {boolean} is_text_in_doubt
 */

const BEFORE_THE_TEXT = 200; // pixels of the earlier columns that stay in view

/** @type {[string, string][]} */
const ENCODINGS = [
  ["utf-8", "Unicode (usual)"],
  ["utf-16", "Unicode (UTF-16)"],
  ["cp1252", "Western European"],
  ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"],
  ["cp1256", "Arabic"],
  ["cp1255", "Hebrew"],
  ["gb18030", "Chinese"],
  ["cp932", "Japanese"],
  ["cp949", "Korean"],
];

/** @type {(names: string[]) => [string, string][]} */
export const named = (names) => names.map((name) => [name, name]);

/**
 * @param {string} id
 * @param {string} name
 * @param {[string, string][]} options
 * @param {string | null} present It is offered too, since the command may have given any.
 * @param {(value: string) => void} pick
 * @param {string} [hint]
 */
export function pickList(id, name, options, present, pick, hint) {
  const extra = present && options.every(([value]) => value !== present) ? named([present]) : [];
  const onchange = (/** @type {any} */ event) => pick(event.target.value);
  return field(name, select([...options, ...extra], present, { id, onchange }), hint);
}

/**
 * @param {string} id
 * @param {string} present
 * @param {(encoding: string) => void} pick
 */
export function characterSetList(id, present, pick) {
  return pickList(id, "Character set", ENCODINGS, present, pick, "Change it if the letters look wrong.");
}

export class PreviewTable {
  view = element("div", {
    class: "surface scrolls preview",
    tabindex: 0,
    role: "region",
    "aria-label": "The first rows",
  });

  /** @param {FilePreview} preview */
  show({ columns, text, label }) {
    /** @param {string} name */
    const role = (name) => ({
      class: text.includes(name) ? "is-text" : label.includes(name) ? "is-label" : null,
    });
    /** @param {string} words */
    const cell = (words) =>
      element("div", { class: "clamped lines", dir: directionOf(words) }, inLines(words));
    const headings = columns.map(({ name }) => element("th", { ...role(name), dir: "auto" }, name));
    const rows = (columns[0]?.cells ?? []).map((_, row) =>
      element(
        "tr",
        {},
        columns.map(({ name, cells }) => element("td", role(name), cell(cells[row]))),
      ),
    );
    const head = element("thead", {}, element("tr", {}, headings));
    this.view.hidden = !columns.length;
    fill(this.view, element("table", { class: "table" }, head, element("tbody", {}, rows)));
    const chosen = this.view.querySelector(".is-text");
    if (chosen instanceof HTMLElement) this.view.scrollLeft = chosen.offsetLeft - BEFORE_THE_TEXT;
  }
}
