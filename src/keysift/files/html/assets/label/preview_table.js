// The first rows of the data, with the chosen columns tinted.

import { element, fill, isolated } from "../shared/elements.js";
import { directionOf } from "../shared/phrasing.js";

/** @import {Preview} from "./types.js" */

const BEFORE_THE_TEXT = 200; // pixels of the earlier columns that stay in view

export class PreviewTable {
  view = element("div", {
    class: "surface scrolls preview",
    tabindex: 0,
    role: "region",
    "aria-label": "The first rows",
  });

  /** @param {Preview} preview */
  show({ columns, text, label }) {
    /** @param {string} name */
    const role = (name) => ({
      class: text.includes(name) ? "is-text" : label.includes(name) ? "is-label" : null,
    });
    /** @param {string} words */
    const cell = (words) => element("div", { class: "clamped", dir: directionOf(words) }, words);
    const headings = columns.map(({ name }) => element("th", role(name), isolated(name)));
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
