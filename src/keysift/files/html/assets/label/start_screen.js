// The first screen: which sheet and columns to read, and what the job is.

import { field, problemLine, progressBar, whileBusy } from "../shared/components.js";
import { element, fill } from "../shared/elements.js";
import { characterSetList, named, pickList, PreviewTable } from "../shared/file_preview.js";
import { messageOf } from "../shared/requests.js";
import { call, state } from "./server.js";
import { heading } from "./wording.js";

/** @import {Preview} from "./types.js" */

const TASKS = [
  ["one", "One category for each text", "Sort them, and count each kind."],
  ["several", "Several categories for each text", "A text may be about several things."],
  ["find", "Find all texts of one kind", "Read the likeliest first, and know when to stop."],
];

/** @type {[string, string][]} */
const SEPARATORS = [
  ["", "Nothing: one label a cell"],
  [";", "A semicolon"],
  [",", "A comma"],
  ["|", "A bar"],
];

/** @type {Preview | null} With the user's choices, which outlast an opening that fails. */
let chosen = null;

export class StartScreen {
  #problem = problemLine();
  #jobs = element("fieldset", { class: "jobs", "aria-label": "The job" });
  #columns = element("div", { class: "surface padded stack" }, progressBar(null, "Reading the file"));
  #table = new PreviewTable();
  #submit = element("button", { class: "button primary large", disabled: true }, "Continue");
  #hasOptionsOpen = false;
  #reads = 0;
  view = element(
    "form",
    { class: "stack", onsubmit: (event) => this.#start(event) },
    heading("What shall we label?", "You answer a few texts, and keysift learns to label the rest."),
    this.#problem,
    this.#jobs,
    element("div", { class: "start" }, this.#columns, this.#table.view),
    element(
      "footer",
      { class: "onward cluster apart" },
      element("p", { class: "note small" }, "Your file is never changed, and stays on this computer."),
      this.#submit,
    ),
  );

  constructor() {
    this.#table.view.hidden = true;
    const before = chosen;
    if (before) queueMicrotask(() => this.#draw(before));
    else this.#read({}).then(() => this.update());
  }

  update() {
    if (!state?.problem) return;
    this.#problem.textContent = state.problem;
    this.#hasOptionsOpen = true;
    if (chosen) this.#draw(chosen);
  }

  /** @param {Partial<Preview>} change */
  async #read(change) {
    const { sheet, encoding, header, task, find } = { ...chosen, ...change };
    const turn = ++this.#reads;
    this.#submit.disabled = true;
    try {
      /** @type {Preview} */
      const preview = await call("preview", { sheet, encoding, header });
      if (turn !== this.#reads) return;
      this.#problem.textContent = preview.problem ?? "";
      chosen = { ...preview, task: task ?? preview.task, find: find ?? preview.find };
      this.#draw(chosen);
    } catch (error) {
      this.#problem.textContent = messageOf(error);
    }
  }

  /** @param {Preview} preview */
  #draw(preview) {
    const focused = document.activeElement?.id;
    /** @param {Partial<Preview>} change */
    const choose = (change) => this.#draw(Object.assign(preview, change));
    this.#drawJobs(preview, choose);
    this.#drawColumns(preview, choose);
    this.#table.show(preview);
    this.#submit.disabled = !preview.text.length;
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  /**
   * @param {Preview} preview
   * @param {(change: Partial<Preview>) => void} choose
   */
  #drawJobs(preview, choose) {
    const jobs = TASKS.map(([task, name, detail]) => {
      const onchange = () => choose({ task: /** @type {Preview["task"]} */ (task) });
      const checked = task === preview.task;
      return element(
        "label",
        { class: "option" },
        element("input", { type: "radio", id: `task-${task}`, name: "task", checked, onchange }),
        element("span", { class: "small" }, element("strong", {}, name), element("small", {}, detail)),
      );
    });
    fill(this.#jobs, jobs);
  }

  /**
   * @param {Preview} preview
   * @param {(change: Partial<Preview>) => void} choose
   */
  #drawColumns(preview, choose) {
    const { task, sheets, label, encoding } = preview;
    const columns = preview.columns.map(({ name }) => name);
    const [text, ...joined] = preview.text;
    /** @type {[string, string][]} */
    const others = [["", "None"], ...named(columns.filter((name) => name !== text))];
    const sought = element("input", {
      type: "text",
      id: "find",
      dir: "auto",
      required: true,
      value: preview.find,
      oninput: (event) => (preview.find = event.target.value),
    });
    const header = element("input", {
      type: "checkbox",
      id: "header",
      checked: preview.header,
      onchange: () => this.#read({ header: !preview.header }),
    });
    const characterSets =
      !sheets.length && characterSetList("encoding", encoding, (encoding) => this.#read({ encoding }));
    const isUnusual = encoding !== "utf-8" || Boolean(preview.problem);
    const options = element(
      "details",
      { open: this.#hasOptionsOpen, ontoggle: (event) => (this.#hasOptionsOpen = event.target.open) },
      element("summary", {}, "More options"),
      element(
        "div",
        { class: "stack" },
        !isUnusual && characterSets,
        others.length > 1 &&
          pickList("joined", "A second column of text", others, joined[0], (name) =>
            choose({ text: name ? [text, name] : [text] }),
          ),
        element("label", { class: "tick" }, header, "The first row holds the headings"),
      ),
    );
    fill(
      this.#columns,
      task === "find" && field("What are you looking for?", sought, "A few words, such as “lost luggage”."),
      isUnusual && characterSets,
      sheets.length > 1 &&
        pickList("sheet", "Sheet", named(sheets), preview.sheet, (sheet) => this.#read({ sheet })),
      columns.length > 0 &&
        pickList("text-column", "Column with the text", named(columns), text, (name) =>
          choose({ text: [name], label: label.filter((other) => other !== name) }),
        ),
      others.length > 1 &&
        pickList("label-column", "Column with labels you already have", others, label[0], (name) =>
          choose({ label: name ? [name] : [] }),
        ),
      task === "several" &&
        label.length === 1 &&
        pickList("separator", "What parts the labels in a cell", SEPARATORS, preview.separator, (separator) =>
          choose({ separator }),
        ),
      options,
    );
  }

  /** @param {SubmitEvent} event */
  #start(event) {
    event.preventDefault();
    const { sheet, encoding, header, text, label, separator, task, find } = chosen ?? {};
    const start = () =>
      call("start", { sheet, encoding, header, text, label, separator, task, find }).then(() =>
        this.update(),
      );
    whileBusy(this.#submit, start, (message) => (this.#problem.textContent = message));
  }
}
