// The categories, and proposals for more.

import { button, chip, keyCap, progressBar, whileBusy } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { counted, folded, percent } from "../shared/phrasing.js";
import {
  addCategory,
  deleteCategory,
  editCategory,
  mergeCategory,
  splitCategory,
} from "./category_dialogs.js";
import { categoryKeys } from "./category_keys.js";
import { toastError, workLine } from "./messages.js";
import { call, project } from "./server.js";
import { heading } from "./wording.js";

/** @import {Category, Proposal} from "./types.js" */

/** @type {Proposal[] | null} They are kept while the user is on other screens. */
let proposals = null;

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
  const control = button(verb, () => whileBusy(control, async () => act(), toastError), kind, {
    "aria-label": `${verb} ${name}`,
  });
  return control;
}

export class CategoriesScreen {
  #own = element("ul", { class: "surface divided" });
  #proposed = element("section", { class: "stack" });
  #work = element("div");
  #drawn = "";
  #isProposing = false;
  #onward = element("a", { class: "button primary", href: "#label" }, "Start labelling");
  #propose = button("Suggest categories", () => this.#fetchProposals());
  view = element("div", { class: "screen stack" });

  constructor() {
    const isFinding = project().task === "find";
    const tools = isFinding ? [] : [this.#propose, button("New category", addCategory)];
    const explanation = isFinding
      ? "Typical words help keysift to find the first ones."
      : "Change them at any time. Your answers follow.";
    fill(this.view, heading("Categories", explanation, ...tools, this.#onward), this.#own, this.#proposed);
    if (!project().categories.length && !proposals) this.#fetchProposals();
  }

  async #fetchProposals() {
    if (this.#isProposing) return;
    this.#isProposing = true;
    this.update();
    proposals = (await call("categories/propose").catch(toastError))?.proposals ?? proposals;
    this.#isProposing = false;
    this.update();
  }

  update() {
    const { categories, answered } = project();
    const keys = categoryKeys();
    fill(this.#work, workLine() || progressBar(null, "Reading the texts"));
    this.#onward.textContent = answered ? "Go on labelling" : "Start labelling";
    this.#onward.hidden = this.#own.hidden = !categories.length;
    // A new round only changes the counts. Drawing again for it would take the focus away.
    const shown = JSON.stringify([
      categories.map((one) => [one.name, one.keywords, one.answers]),
      [...keys],
      proposals,
      this.#isProposing,
    ]);
    if (shown === this.#drawn) return;
    this.#drawn = shown;
    fill(
      this.#own,
      categories.map((category) => this.#category(category, keys.get(category.name))),
    );
    this.#drawProposals();
  }

  /**
   * @param {Category} category
   * @param {string | undefined} key
   */
  #category(category, key) {
    const { name } = category;
    const changes = project().task !== "find" && [
      project().categories.length > 1 && action("Merge", name, () => mergeCategory(category)),
      action("Split", name, () => splitCategory(category)),
      action("Delete", name, () => deleteCategory(category)),
    ];
    const title = element(
      "div",
      { class: "cluster" },
      key && keyCap(key),
      element("h2", {}, isolated(name)),
      element("span", { class: "note small" }, counted(category.answers, "answer")),
    );
    const tools = element(
      "div",
      { class: "cluster" },
      action("Edit", name, () => editCategory(category)),
      changes,
    );
    return element(
      "li",
      { class: "entry" },
      element("div", { class: "stack" }, title, wordChips(category.keywords)),
      tools,
    );
  }

  #drawProposals() {
    if (this.#isProposing) {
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
    if (!open.length) return fill(this.#proposed);
    /** @param {Proposal[]} categories */
    const add = async (categories) => {
      await call("categories/add", { categories });
      proposals = proposals?.filter((one) => !categories.includes(one)) ?? null;
    };
    const entries = open.map((proposal) => {
      const title = element(
        "div",
        { class: "cluster" },
        element("h2", {}, isolated(proposal.name)),
        element("span", { class: "note small" }, `about ${percent(proposal.share)} of the texts`),
      );
      const examples = proposal.examples.map((words) =>
        element("p", { class: "example clamped", dir: "auto" }, words),
      );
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
