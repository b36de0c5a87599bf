// The first screen: which sheet and columns to read, and what the job is.

import { field, problemLine, select, whileBusy } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { messageOf } from "../shared/requests.js";
import { call, state } from "./server.js";
import { heading } from "./wording.js";

/** @import {Preview} from "./types.js" */

const TASKS = [
  ["one", "One category for each text", "Sort them, and count each kind."],
  ["several", "Several categories for each text", "A text may be about more than one thing."],
  ["find", "Find all texts of one kind", "Read the likeliest first, and learn when to stop."],
];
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

export class StartScreen {
  #problem = problemLine();
  #form = element("form", { class: "surface padded stack", onsubmit: (event) => this.#start(event) });
  #table = element("div", {
    class: "surface scrolls preview",
    tabindex: 0,
    role: "region",
    "aria-label": "The first rows",
  });
  #submit = element("button", { class: "button primary large" }, "Continue");
  #hasOptionsOpen = false;
  /** @type {Preview | null} With the user's choices. */
  #preview = null;
  view = element(
    "div",
    { class: "stack" },
    heading(
      "What shall we label?",
      "You answer a few texts, and keysift learns to label the rest. Your file is never changed, and stays on this computer.",
    ),
    this.#problem,
    element("div", { class: "start" }, this.#form, this.#table),
  );

  constructor() {
    this.#read({});
  }

  /** @param {Partial<Preview>} change */
  async #read(change) {
    const { sheet, encoding, header, task, find } = { ...this.#preview, ...change };
    try {
      /** @type {Preview} */
      const preview = await call("preview", { sheet, encoding, header });
      this.#problem.textContent = preview.problem ?? (this.#preview ? "" : (state?.problem ?? ""));
      this.#preview = { ...preview, task: task ?? preview.task, find: find ?? preview.find };
      this.#draw(this.#preview);
    } catch (error) {
      this.#problem.textContent = messageOf(error);
    }
  }

  /** @param {Preview} preview */
  #draw(preview) {
    const focused = document.activeElement?.id;
    /** @param {Partial<Preview>} change */
    const choose = (change) => this.#draw(Object.assign(preview, change));
    /** @type {(names: string[]) => [string, string][]} */
    const named = (names) => names.map((name) => [name, name]);
    /** @type {(id: string, name: string, options: [string, string][], chosen: string | null, pick: (value: string) => void) => HTMLElement} */
    const list = (id, name, options, chosen, pick) =>
      field(name, select(options, chosen, { id, onchange: (event) => pick(event.target.value) }));
    const columns = preview.columns.map(({ name }) => name);
    const [text, ...joined] = preview.text;
    const others = named(columns.filter((name) => name !== text));
    const tasks = TASKS.map(([task, name, detail]) => {
      const onchange = () => choose({ task: /** @type {Preview["task"]} */ (task) });
      const radio = element("input", {
        type: "radio",
        id: `task-${task}`,
        name: "task",
        checked: task === preview.task,
        onchange,
      });
      return element(
        "label",
        { class: "option" },
        radio,
        element("span", { class: "small" }, element("strong", {}, name), element("small", {}, detail)),
      );
    });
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
    const options = element(
      "details",
      {
        open: this.#hasOptionsOpen || Boolean(preview.problem),
        ontoggle: (event) => (this.#hasOptionsOpen = event.target.open),
      },
      element("summary", {}, "More options"),
      element(
        "div",
        { class: "stack" },
        list("joined", "A second column of text", [["", "None"], ...others], joined[0], (name) =>
          choose({ text: name ? [text, name] : [text] }),
        ),
        list("encoding", "Character set", ENCODINGS, preview.encoding, (encoding) =>
          this.#read({ encoding }),
        ),
        element("label", { class: "tick" }, header, "The first row holds the headings"),
      ),
    );
    this.#submit.disabled = !text;
    fill(
      this.#form,
      preview.sheets.length > 1 &&
        list("sheet", "Sheet", named(preview.sheets), preview.sheet, (sheet) => this.#read({ sheet })),
      list("text-column", "Column with the text", named(columns), text, (name) =>
        choose({ text: [name], label: preview.label.filter((other) => other !== name) }),
      ),
      others.length > 0 &&
        list(
          "label-column",
          "Column with labels you already have",
          [["", "None"], ...others],
          preview.label[0],
          (name) => choose({ label: name ? [name] : [] }),
        ),
      element(
        "fieldset",
        {},
        element("legend", {}, "The job"),
        element("div", { class: "stack", "--gap": ".5rem" }, tasks),
      ),
      preview.task === "find" &&
        field("What are you looking for?", sought, "A few words, such as “lost luggage”."),
      options,
      this.#submit,
    );
    this.#drawTable(preview);
    if (focused) document.getElementById(focused)?.focus();
  }

  /** @param {Preview} preview */
  #drawTable({ columns, text, label }) {
    /** @param {string} name */
    const role = (name) => ({
      class: text.includes(name) ? "is-text" : label.includes(name) ? "is-label" : null,
    });
    const headings = columns.map(({ name }) => element("th", role(name), isolated(name)));
    const rows = (columns[0]?.cells ?? []).map((_, row) =>
      element(
        "tr",
        {},
        columns.map(({ name, cells }) =>
          element("td", role(name), element("div", { class: "clamped", dir: "auto" }, cells[row])),
        ),
      ),
    );
    this.#table.hidden = !columns.length;
    fill(
      this.#table,
      element(
        "table",
        { class: "table" },
        element("thead", {}, element("tr", {}, headings)),
        element("tbody", {}, rows),
      ),
    );
    this.#table.scrollLeft =
      (this.#table.querySelector(".is-text")?.getBoundingClientRect().left ?? 0) -
      this.#table.getBoundingClientRect().left +
      this.#table.scrollLeft -
      200;
  }

  /** @param {SubmitEvent} event */
  #start(event) {
    event.preventDefault();
    const { sheet, encoding, header, text, label, task, find } = this.#preview ?? {};
    const start = () => call("start", { sheet, encoding, header, text, label, task, find });
    whileBusy(this.#submit, start, (message) => (this.#problem.textContent = message));
  }
}
