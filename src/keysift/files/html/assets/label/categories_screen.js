// The categories, and proposals for more.

import { button, chip, emptyState, keyCap, progressBar, whileBusy } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { counted, directionOf, folded, percent, withLineBreaks } from "../shared/phrasing.js";
import {
  addCategory,
  deleteCategory,
  editCategory,
  mergeCategory,
  splitCategory,
} from "./category_dialogs.js";
import { categoriesByKey, categoryKeys } from "./category_keys.js";
import { toastError, workLine } from "./messages.js";
import { call, changes, project } from "./server.js";
import { heading } from "./wording.js";

/** @import {Category, Proposal} from "./types.js" */

/** @type {Proposal[] | null} They are kept while the user is on other screens. */
let proposals = null;
/** @type {Map<string, Proposal>} Those that were added, by their words, which outlast a new name. */
const added = new Map();
let isProposing = false;

async function propose() {
  if (isProposing) return;
  isProposing = true;
  changes.dispatchEvent(new Event("state"));
  proposals = (await call("categories/propose").catch(toastError))?.proposals ?? proposals ?? [];
  isProposing = false;
  changes.dispatchEvent(new Event("state"));
}

async function backToStart() {
  await call("back");
  proposals = null;
  history.replaceState(null, "", location.pathname + location.search);
}

/** @param {Proposal} proposal */
const shareWords = ({ share }) => `about ${percent(share)} of the texts`;

/** @param {string} words */
const example = (words) =>
  element("p", { class: "example clamped", dir: directionOf(words) }, withLineBreaks(words));

/** @param {string[]} words */
const wordChips = (words) =>
  words.length > 0 &&
  element(
    "div",
    { class: "chips" },
    words.slice(0, 8).map((word) => chip(word)),
  );

/**
 * @param {string} verb
 * @param {string} name
 * @param {() => unknown} act
 */
function action(verb, name, act, kind = "quiet") {
  // The second half of a double click may land on a button that has just taken the first one's place.
  const onclick = (/** @type {MouseEvent} */ event) =>
    event.detail < 2 && whileBusy(control, async () => act(), toastError);
  const control = button(verb, onclick, kind, {
    "aria-label": `${verb} ${name}`,
  });
  return control;
}

export class CategoriesScreen {
  #own = element("ul", { class: "surface divided" });
  #proposed = element("section", { class: "stack" });
  #work = element("div");
  #drawn = "";
  #onward = element("a", { class: "button primary", href: "#label" }, "Start labelling");
  #propose = button("Suggest categories", propose);
  #back = button("← Change the column or the job", () => backToStart().catch(toastError), "quiet");
  view = element("div", { class: "screen stack" });

  constructor() {
    const isFinding = project().task === "find";
    const tools = isFinding ? [] : [this.#propose, button("New category", addCategory)];
    const explanation = isFinding
      ? "Typical words help keysift to find the first ones."
      : "Change them at any time. Your answers follow.";
    fill(
      this.view,
      heading("Categories", explanation, ...tools, this.#onward),
      this.#own,
      this.#proposed,
      element("div", {}, this.#back),
    );
    if (!project().categories.length && !proposals) queueMicrotask(propose);
  }

  update() {
    const { categories, answered, answered_by: answeredBy, skipped } = project();
    this.#back.hidden = answeredBy.person + skipped > 0;
    const keys = categoryKeys();
    fill(this.#work, workLine() || progressBar(null, "Reading the texts"));
    this.#onward.textContent = answered ? "Go on labelling" : "Start labelling";
    this.#onward.hidden = this.#own.hidden = !categories.length;
    // A new round only changes the counts. Drawing again for it would take the focus away.
    const shown = JSON.stringify([
      categories.map((one) => [one.name, one.keywords, one.answers]),
      [...keys],
      proposals,
      isProposing,
    ]);
    if (shown === this.#drawn) return;
    this.#drawn = shown;
    fill(
      this.#own,
      categoriesByKey().map((category) => this.#category(category, keys.get(category.name))),
    );
    this.#drawProposals();
  }

  /**
   * @param {Category} category
   * @param {string | undefined} key
   */
  #category(category, key) {
    const { name } = category;
    const proposal = category.answers ? undefined : added.get(category.keywords.join());
    const edits = project().task !== "find" && [
      project().categories.length > 1 && action("Merge", name, () => mergeCategory(category)),
      action("Split", name, () => splitCategory(category)),
      action("Delete", name, () => deleteCategory(category)),
    ];
    const title = element(
      "div",
      { class: "cluster" },
      key && keyCap(key),
      element("h2", {}, isolated(name)),
      element(
        "span",
        { class: "note small" },
        proposal ? shareWords(proposal) : counted(category.answers, "answer"),
      ),
    );
    const tools = element(
      "div",
      { class: "cluster" },
      action("Edit", name, () => editCategory(category)),
      edits,
    );
    return element(
      "li",
      { class: "entry" },
      element(
        "div",
        { class: "stack" },
        title,
        wordChips(category.keywords),
        proposal?.examples.slice(0, 1).map(example),
      ),
      tools,
    );
  }

  #drawProposals() {
    if (isProposing) {
      const words = element(
        "p",
        {},
        "keysift is reading your texts for common themes. Meanwhile you can add categories of your own.",
      );
      return fill(
        this.#proposed,
        element(
          "div",
          { class: "surface stack empty" },
          element("h2", {}, "Looking for categories"),
          words,
          this.#work,
        ),
      );
    }
    const taken = project().categories.map(({ name }) => folded(name));
    const open = proposals?.filter(({ name }) => !taken.includes(folded(name))) ?? [];
    if (!open.length && proposals && !taken.length)
      return fill(
        this.#proposed,
        emptyState(
          "No categories yet",
          "No common themes were found. Add categories of your own.",
          button("Add a category", addCategory, "primary"),
        ),
      );
    if (!open.length) return fill(this.#proposed);
    /** @param {Proposal[]} categories */
    const add = async (categories) => {
      for (const proposal of categories) added.set(proposal.keywords.join(), proposal);
      await call("categories/add", { categories });
      proposals = proposals?.filter((one) => !categories.includes(one)) ?? null;
    };
    const entries = open.map((proposal) => {
      const title = element(
        "div",
        { class: "cluster" },
        element("h2", {}, isolated(proposal.name)),
        element("span", { class: "note small" }, shareWords(proposal)),
      );
      const examples = proposal.examples.map(example);
      return element(
        "li",
        { class: "entry" },
        element("div", { class: "stack" }, title, wordChips(proposal.keywords), examples),
        action("Add", proposal.name, () => add([proposal]), ""),
      );
    });
    const addAll = action("Add all", "suggestions", () => add(open), taken.length ? "" : "primary");
    return fill(
      this.#proposed,
      element("div", { class: "cluster apart" }, element("h2", {}, "Suggested from your texts"), addAll),
      element("ul", { class: "surface divided" }, entries),
    );
  }
}
