// Filters, searches and sorts the cards of cards.html. It moves finished elements, and never writes HTML.
"use strict";
const [controls, search, group, certainty, order, found, list, more, waiting] = [
  "controls", "search", "group", "certainty", "order", "found", "cards", "more", "waiting",
].map((id) => document.getElementById(id));
const atOnce = Number(list.dataset.atOnce);
const cards = [...list.children, ...waiting.content.children].map((element) => ({
  element,
  row: Number(element.dataset.row),
  confidence: Number(element.dataset.confidence),
  groups: element.dataset.groups.split(" "),
}));
const orders = {
  row: (one, other) => one.row - other.row,
  surest: (one, other) => other.confidence - one.confidence || one.row - other.row,
  doubtful: (one, other) => one.confidence - other.confidence || one.row - other.row,
};
const openers = document.querySelectorAll("[data-opens]");
const number = (value) => value.toLocaleString("en");
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
let matches = [];

function wordsOf(card) {
  card.words ??= folded([...card.element.querySelectorAll(".text, dd")].map((part) => part.textContent).join("\n"));
  return card.words;
}

function showMore() {
  const shown = list.children.length;
  list.append(...matches.slice(shown, shown + atOnce).map((card) => card.element));
  more.hidden = list.children.length === matches.length;
  const total = Number(group.selectedOptions[0].dataset.total);
  const held = cards.filter((card) => !group.value || card.groups.includes(group.value)).length;
  found.textContent =
    (more.hidden ? "" : `${number(list.children.length)} of `) +
    `${number(matches.length)} text${matches.length === 1 ? "" : "s"}` +
    (held < total ? `; the page holds ${number(held)} of these ${number(total)}` : "");
}

function refresh() {
  const groups = [group.value, certainty.value].filter(Boolean);
  // Every word must occur; quotes keep a phrase together.
  const terms = (folded(search.value).match(/"[^"]+"|\S+/g) ?? []).map((term) => term.replace(/^"(.+)"$/, "$1"));
  matches = cards
    .filter((card) => groups.every((name) => card.groups.includes(name)))
    .filter((card) => terms.every((term) => wordsOf(card).includes(term)))
    .sort(orders[order.value]);
  for (const opener of openers) opener.setAttribute("aria-pressed", opener.dataset.opens === group.value);
  list.replaceChildren();
  showMore();
}

for (const opener of openers) {
  opener.addEventListener("click", () => {
    const isBeside = opener.closest("#shares");
    group.value = isBeside && group.value === opener.dataset.opens ? "" : opener.dataset.opens;
    search.value = certainty.value = "";
    refresh();
    if (!isBeside) {
      controls.scrollIntoView();
      group.focus({ preventScroll: true });
    }
  });
}
controls.addEventListener("input", refresh);
more.addEventListener("click", showMore);
addEventListener("pageshow", refresh); // a browser may restore the filters after this script has run
controls.hidden = false;
refresh();
