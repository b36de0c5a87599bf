// The dialogs that add, edit, merge, split and delete a category.

import { field, openDialog, progressBar, select } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { counted, folded } from "../shared/phrasing.js";
import { categoryKeys, DIGITS, giveKey, keysFollowGuess } from "./category_keys.js";
import { call, changes, project } from "./server.js";
import { toastWithUndo } from "./undoing.js";
import { categoryList, wordsIn } from "./wording.js";

/** @import {Category, Proposal} from "./types.js" */

/** @param {{name: string, keywords: string[]}} category */
function nameAndWords({ name, keywords }, title = "Name") {
  const nameField = element("input", { type: "text", dir: "auto", required: true, value: name });
  const wordsField = element("textarea", { dir: "auto", rows: 2 }, keywords.join(", "));
  return {
    fields: [
      field(title, nameField),
      field("Typical words", wordsField, "Optional, with commas between. They guide the first guesses."),
    ],
    /** @param {Proposal} proposal It replaces nothing that the user has typed. */
    offer(proposal) {
      if (nameField.value || wordsField.value) return;
      [nameField.value, wordsField.value] = [proposal.name, proposal.keywords.join(", ")];
    },
    read: () => ({ name: nameField.value.trim(), keywords: wordsIn(wordsField.value) }),
  };
}

export function addCategory() {
  const { fields, read } = nameAndWords({ name: "", keywords: [] });
  openDialog("New category", fields, {
    name: "Add",
    run: () => call("categories/add", { categories: [read()] }),
  });
}

/** @param {Category} category */
export function editCategory(category) {
  const { fields, read } = nameAndWords(category);
  const present = categoryKeys().get(category.name) ?? "";
  const keys = select(
    [...(present ? [] : [""]), ...DIGITS].map((digit) => [digit, digit || "None"]),
    present,
  );
  const hasKey = project().task !== "find" && !keysFollowGuess();
  const run = async () => {
    const edited = read();
    await call("categories/edit", { name: category.name, new_name: edited.name, keywords: edited.keywords });
    if (hasKey && keys.value) giveKey(edited.name, keys.value);
    changes.dispatchEvent(new Event("state"));
  };
  openDialog("Edit category", [...fields, hasKey && field("Key", keys)], { name: "Save", run });
}

/** @param {Category} category */
export function mergeCategory({ name }) {
  const others = project().categories.filter((other) => other.name !== name);
  const into = categoryList(
    others.map((other) => other.name),
    { required: true },
  );
  const run = async () => {
    await call("categories/merge", { name, into: into.value });
    toastWithUndo(["Merged into ", isolated(into.value), "."]);
  };
  openDialog(
    ["Merge ", isolated(name)],
    [field("Into", into, "It gets all the answers and words of both.")],
    { name: "Merge", run },
  );
}

/** @param {Category} category */
export async function splitCategory({ name, answers }) {
  const parts = ["First part", "Second part"].map((title) => nameAndWords({ name: "", keywords: [] }, title));
  const looking = "Looking for two themes in its texts";
  const search = element("p", { class: "work note small" }, looking, progressBar(null, looking));
  const note =
    answers > 0 &&
    element(
      "p",
      { class: "note small" },
      `The ${counted(answers, "text")} that you put here will be asked again.`,
    );
  const run = async () => {
    const [digit, categories] = [categoryKeys().get(name), parts.map(({ read }) => read())];
    await call("categories/split", { name, categories });
    if (digit) giveKey(categories[0].name, digit);
    changes.dispatchEvent(new Event("state"));
    toastWithUndo(["Split ", isolated(name), "."]);
  };
  const columns = parts.map(({ fields }) => element("div", { class: "stack" }, fields));
  openDialog(["Split ", isolated(name)], [search, element("div", { class: "parts" }, columns), note], {
    name: "Split",
    run,
  });
  /** @type {{proposals: Proposal[]}} If there are too few texts for a proposal, the user names the parts. */
  const { proposals } = await call("categories/propose", { within: name }).catch(() => ({ proposals: [] }));
  const taken = project().categories.flatMap((other) => (other.name === name ? [] : [folded(other.name)]));
  proposals.slice(0, parts.length).forEach((part, place) => {
    parts[place].offer(taken.includes(folded(part.name)) ? { ...part, name: `${name}: ${part.name}` } : part);
  });
  fill(search, proposals.length ? "These are suggestions. Change them as you like." : "Name the two parts.");
}

/** @param {Category} category */
export async function deleteCategory({ name, answers }) {
  const run = async () => {
    await call("categories/delete", { name });
    toastWithUndo(["Deleted ", isolated(name), "."]);
  };
  if (!answers) return run();
  const warning = element(
    "p",
    {},
    `It has ${counted(answers, "answer")}. Texts that are left without a category will be asked again.`,
  );
  openDialog(["Delete ", isolated(name), "?"], [warning], { name: "Delete", kind: "danger", run });
}
