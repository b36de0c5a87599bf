// The list of texts of cards.html: its search, filters, order and paging. It never writes HTML.
// Anything on the page with data-opens="GROUP" sets the first filter. With data-toggles too, it works in place.

import { byId, element, fill, isolated } from "../shared/elements.js";
import { counted, number } from "../shared/phrasing.js";
import { followLinksInPlace, keepInAddress } from "./address.js";
import { Card } from "./card.js";
import { foldLongTexts } from "./folding.js";
import { patternsOf } from "./search.js";

const [TEXT, TEXT_AND_COLUMNS] = [".text", ".text, dd"];
/** @type {Record<string, (one: Card, other: Card) => number>} */
const ORDERS = {
  row: (one, other) => one.row - other.row,
  surest: (one, other) => other.confidence - one.confidence || one.row - other.row,
  doubtful: (one, other) => one.confidence - other.confidence || one.row - other.row,
};

const [search, columns] = /** @type {HTMLInputElement[]} */ (["search", "columns"].map(byId));
const [group, certainty, order] = /** @type {HTMLSelectElement[]} */ (
  ["group", "certainty", "order"].map(byId)
);
const [list, more, clear] = ["cards", "more", "clear"].map(byId);
const waiting = /** @type {HTMLTemplateElement} */ (byId("waiting")).content;
const articles = /** @type {HTMLElement[]} */ ([...list.children, ...waiting.children]);
const cards = articles.map((article) => new Card(article));

function find() {
  const patterns = patternsOf(search.value);
  const parts = columns.checked ? TEXT_AND_COLUMNS : TEXT;
  const held = cards.filter((card) => !group.value || card.groups.includes(group.value));
  const filtered = held.filter((card) => !certainty.value || card.groups.includes(certainty.value));
  const matches = filtered.filter((card) => card.hasAll(patterns, parts)).sort(ORDERS[order.value]);
  const matched = new Set(matches);
  const others = filtered.filter((card) => !matched.has(card));
  return {
    patterns,
    parts,
    matches,
    held: held.length,
    total: Number(group.selectedOptions[0].dataset.total),
    cut: others.filter((card) => card.isCut).length,
    inColumns: others.filter((card) => card.hasAll(patterns, TEXT_AND_COLUMNS)).length,
  };
}

/**
 * Why the count may be short of what the reader expects.
 * @param {ReturnType<typeof find>} found
 */
function caveats({ patterns, held, total, cut, inColumns }) {
  return [
    held < total && `the page holds only ${number(held)} of these ${number(total)}`,
    cut > 0 && `${counted(cut, "long text")} could be searched only in part`,
    inColumns > 0 && `${number(inColumns)} more if the other columns are searched too`,
    columns.checked && patterns.length > 0 && "other columns are searched only as far as they are shown",
  ].filter(Boolean);
}

function showFilters() {
  const chosen = [group, certainty].filter((filter) => filter.value);
  // These hold our words too, so a right-to-left label at their start must not turn them.
  const names = chosen.map((filter) => [filter.selectedOptions[0].text]);
  const words = search.value.trim();
  const chips = [...names, ...(words ? [["Search: ", isolated(words)]] : [])];
  fill(
    byId("filters"),
    chips.map((content) => element("span", { class: "chip accent" }, content)),
    element("span", { class: "chip print-only" }, order.selectedOptions[0].text),
  );
  clear.hidden = !chips.length;
  for (const opener of document.querySelectorAll("button[data-opens]")) {
    opener.ariaPressed = String(opener.getAttribute("data-opens") === group.value);
  }
}

/** @param {() => void} [onChange] Called at the start, and whenever the filters have changed. */
export function startList(onChange) {
  let found = find();

  function showMore() {
    const { matches, patterns, parts } = found;
    const next = matches.slice(list.children.length, list.children.length + Number(list.dataset.atOnce));
    const added = next.map((card) => card.marked(patterns, parts));
    list.append(...added);
    foldLongTexts(added, [".hit", `mark[data-groups~="${CSS.escape(group.value)}"]`, "mark"]);
    more.hidden = list.children.length === matches.length;
    byId("nothing").hidden = matches.length > 0;
    fill(
      byId("found"),
      element("strong", {}, counted(matches.length, "text")),
      caveats(found).map((caveat) => `; ${caveat}`),
      !more.hidden && `; the first ${number(list.children.length)} are shown`,
    );
    return added;
  }

  function refresh() {
    found = find();
    list.replaceChildren();
    showMore();
    showFilters();
    onChange?.();
  }

  const save = keepInAddress([search, columns, group, certainty, order], refresh);

  /** @param {HTMLInputElement} [typedIn] */
  function changed(typedIn) {
    save(typedIn);
    refresh();
  }

  document.addEventListener("click", (event) => {
    if (!(event.target instanceof Element)) return;
    const opener =
      event.target.closest("[data-opens]") ?? event.target.closest("tr.opens")?.querySelector("[data-opens]");
    if (!(opener instanceof HTMLElement)) return;
    const { opens = "", toggles } = opener.dataset;
    group.value = toggles !== undefined && group.value === opens ? "" : opens;
    changed();
    if (toggles !== undefined) return;
    byId("browser").scrollIntoView();
    group.focus({ preventScroll: true });
  });
  byId("controls").addEventListener("input", ({ target }) => changed(target === search ? search : undefined));
  clear.addEventListener("click", () => {
    search.value = group.value = certainty.value = "";
    changed();
    search.focus();
  });
  more.addEventListener("click", () => {
    const [first] = showMore();
    first.tabIndex = -1;
    first.focus({ preventScroll: true });
  });
  followLinksInPlace();
  byId("other-columns").hidden = !articles.some((article) => article.querySelector("dd"));
  byId("controls").hidden = false;
}
