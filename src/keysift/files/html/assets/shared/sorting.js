// Lets the reader sort a table by pressing a column's heading.

import { element } from "./elements.js";

/**
 * A cell of the class "number" sorts as one. Empty cells come last.
 * @param {HTMLTableElement} table With one row of headings and one body.
 */
export function makeSortable(table) {
  const [headings, body] = [[...table.rows[0].cells], table.tBodies[0]];
  const byName = new Intl.Collator("en", { numeric: true }).compare;

  /** @param {HTMLTableCellElement} heading */
  function sortBy(heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    /** @type {(one: string, other: string) => number} */
    const compare = heading.matches(".number")
      ? (one, other) => parseFloat(one.replaceAll(",", "")) - parseFloat(other.replaceAll(",", ""))
      : byName;
    const rows = [...body.rows].map((row) => ({
      row,
      value: row.cells[heading.cellIndex]?.textContent.trim() ?? "",
    }));
    rows.sort(
      ({ value: one }, { value: other }) => Number(!one) - Number(!other) || sign * compare(one, other),
    );
    body.append(...rows.map(({ row }) => row));
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
  }

  for (const heading of headings) {
    const attributes = { type: "button", class: "sorter", onclick: () => sortBy(heading) };
    heading.append(element("button", attributes, [...heading.childNodes]));
  }
}
