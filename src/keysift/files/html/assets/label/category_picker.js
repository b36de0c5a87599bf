// The categories beside the text, with their keys, and the field that finds one by name.

import { keyCap } from "../shared/components.js";
import { element, fill } from "../shared/elements.js";
import { folded, percent } from "../shared/phrasing.js";
import { categoriesByKey, categoryKeys, DIGITS, keysFollowGuess } from "./category_keys.js";
import { project } from "./server.js";
import { breakable, displayName } from "./wording.js";

/** @import {Card} from "./types.js" */
/** @typedef {{name: string, isNew?: boolean}} Choice */

const LIKELY = 5; // shown first, where the list is too long to take in at a glance
const ALPHABET = new Intl.Collator(undefined, { numeric: true });
const LEAST_SHOWN_PROBABILITY = 0.05;

/**
 * The names that hold every typed word: the exact one first, then those whose words start so.
 * @param {string[]} names Ties keep this order.
 * @param {string} query
 */
function matching(names, query) {
  const words = query.split(" ");
  /** @param {string} name */
  const rank = (name) =>
    name === query ? 0 : words.every((word) => ` ${name}`.includes(` ${word}`)) ? 1 : 2;
  return names
    .filter((name) => words.every((word) => folded(name).includes(word)))
    .sort((one, other) => rank(folded(one)) - rank(folded(other)));
}

export class CategoryPicker {
  /** @type {HTMLInputElement} */
  field = element("input", {
    class: "input",
    type: "text",
    dir: "auto",
    role: "combobox",
    placeholder: "Type to find or add",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-label": "Find or add a category",
    "aria-controls": "choices",
    "aria-expanded": true,
    oninput: () => this.#restart(),
    onfocus: () => this.#restart(),
    onblur: () => this.#activate(-1),
  });
  #list = element("div", { id: "choices", role: "listbox", "aria-label": "Categories" });
  view = element("div", { class: `surface picker ${project().task}` });
  /** @type {Card["ranked"]} */
  #ranked = [];
  /** @type {string[]} */
  #chosen = [];
  /** @type {{choice: Choice, node: HTMLElement}[]} */
  #options = [];
  #active = -1;
  #onPick;

  /** @param {(choice: Choice, event: Event) => void} onPick */
  constructor(onPick) {
    this.#onPick = onPick;
    const finder = element("div", { class: "finder" }, this.field, keyCap("A–Z"));
    fill(this.view, project().task !== "find" && finder, this.#list);
  }

  /** @returns {Map<string, string>} The key that is shown beside each category that has one. */
  get keys() {
    if (!keysFollowGuess()) return categoryKeys();
    return new Map(
      this.#likeliest()
        .slice(0, LIKELY)
        .map((name, place) => [name, DIGITS[place]]),
    );
  }

  #likeliest() {
    const names = new Set(project().categories.map(({ name }) => name));
    return this.#ranked.map(([name]) => name).filter((name) => names.has(name));
  }

  /** @returns {Choice | undefined} What Enter in the field picks. */
  get activeChoice() {
    return this.#options[this.#active]?.choice;
  }

  /**
   * @param {Card["ranked"]} ranked
   * @param {string[]} chosen
   */
  show(ranked, chosen) {
    if (ranked !== this.#ranked) this.#list.scrollTop = 0;
    [this.#ranked, this.#chosen] = [ranked, chosen];
    this.#draw();
  }

  clear() {
    this.field.value = "";
    this.field.blur();
    this.#draw();
  }

  /** @param {1 | -1} step */
  move(step) {
    this.#activate((this.#active + step + this.#options.length) % this.#options.length);
  }

  #restart() {
    this.#draw();
    if (this.field.value.trim()) return this.#activate(0);
    const runnerUp = this.#ranked.find(([name]) => !this.#chosen.includes(name))?.[0];
    this.#activate(
      Math.max(
        0,
        this.#options.findIndex(({ choice }) => choice.name === runnerUp),
      ),
    );
  }

  /** @param {number} place */
  #activate(place) {
    this.#options[this.#active]?.node.setAttribute("aria-selected", "false");
    this.#active = place;
    const node = this.#options[place]?.node;
    if (!node) return this.field.removeAttribute("aria-activedescendant");
    node.setAttribute("aria-selected", "true");
    node.scrollIntoView({ block: "nearest" });
    this.field.setAttribute("aria-activedescendant", node.id);
  }

  /** @returns {[heading: string, choices: Choice[]][]} */
  #groups() {
    const names = categoriesByKey().map(({ name }) => name);
    const likeliest = this.#likeliest();
    const choices = (/** @type {string[]} */ some) => some.map((name) => ({ name }));
    const typed = this.field.value.trim();
    if (typed) {
      const found = matching([...new Set([...likeliest, ...names])], folded(typed));
      const isNew = !found.some((name) => folded(name) === folded(typed));
      return [["", [...choices(found), ...(isNew ? [{ name: typed, isNew }] : [])]]];
    }
    if (names.length <= DIGITS.length + LIKELY || !likeliest.length) return [["", choices(names)]];
    return [
      ["Likeliest", choices([...new Set([...likeliest.slice(0, LIKELY), ...this.#chosen])])],
      [`All ${names.length}`, choices(keysFollowGuess() ? names.sort(ALPHABET.compare) : names)],
    ];
  }

  #draw() {
    const [keys, probabilities, before] = [this.keys, new Map(this.#ranked), this.activeChoice];
    this.#options = [];
    const groups = this.#groups().map(([heading, choices]) =>
      element(
        "div",
        { role: "group", "aria-label": heading || null },
        heading && element("div", { class: "eyebrow", "aria-hidden": true }, heading),
        choices.map((choice) =>
          this.#option(choice, keys.get(choice.name), probabilities.get(choice.name) ?? 0),
        ),
      ),
    );
    fill(this.#list, groups);
    this.#active = -1;
    this.#activate(this.#options.findIndex(({ choice }) => choice.name === before?.name));
  }

  /**
   * @param {Choice} choice
   * @param {string | undefined} key
   * @param {number} probability
   */
  #option(choice, key, probability) {
    const isChosen = this.#chosen.includes(choice.name);
    const name = breakable(displayName(choice.name));
    const node = element(
      "div",
      {
        id: `choice-${this.#options.length}`,
        class: isChosen ? "choice is-chosen" : "choice",
        role: "option",
        "aria-selected": false,
        "aria-checked": project().task === "several" ? isChosen : null,
        onmousedown: (event) => event.preventDefault(), // the field keeps the focus
        onclick: (event) => this.#onPick(choice, event),
      },
      key ? keyCap(key) : element("span", { class: "no-key" }),
      element("span", { class: "name" }, choice.isNew ? ["Add “", name, "” as a new category"] : name),
      probability >= LEAST_SHOWN_PROBABILITY && element("small", {}, percent(probability)),
    );
    this.#options.push({ choice, node });
    return node;
  }
}
