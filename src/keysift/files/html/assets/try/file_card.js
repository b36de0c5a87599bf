// One dropped file, from its preview to its download. Each has choices of its own.

import { button, chip, notice, progressBar } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { characterSetList, named, pickList, PreviewTable } from "../shared/file_preview.js";
import { download, messageOf, noAnswer } from "../shared/requests.js";
import { changes, post, server } from "./server.js";

/** @import {Child} from "../shared/elements.js" */
/** @import {FilePreview} from "../shared/file_preview.js" */

let cards = 0;
/** @type {Promise<unknown>} The server reads one file at a time, and refuses a long queue. */
let queue = Promise.resolve();

/** A fault that only another file can mend. */
class UnreadableFile extends Error {}

/** @param {FilePreview} preview */
function isInDoubt({ problem, encoding, sheets, is_text_in_doubt }) {
  return Boolean(problem) || encoding !== "utf-8" || sheets.length > 1 || is_text_in_doubt;
}

export class FileCard {
  #id = `file-${++cards}`;
  #state = element("div", { class: "stack", "--gap": ".6rem", role: "status" });
  #choices = element("div", { class: "choices", hidden: true });
  #table = new PreviewTable();
  /** @type {FilePreview | null} With the user's choices. */
  #preview = null;
  #hasOptionsOpen = false;
  #turn = 0;
  #file;
  #isFolder;
  #chooseAnother;

  /**
   * @param {File} file
   * @param {boolean} isFolder
   * @param {() => void} chooseAnother
   */
  constructor(file, isFolder, chooseAnother) {
    this.#file = file;
    this.#isFolder = isFolder;
    this.#chooseAnother = chooseAnother;
    const remove = () => {
      this.#turn++;
      this.view.remove();
      document.getElementById("choose")?.focus();
    };
    this.view = element(
      "li",
      { class: "file surface padded stack", tabindex: -1 },
      element(
        "div",
        { class: "file-name" },
        element("h3", {}, isolated(file.name)),
        button("Remove", remove, "quiet", { "aria-label": `Remove ${file.name}` }),
      ),
      this.#state,
      this.#choices,
    );
    this.#table.view.ariaLabel = `The first rows of file ${cards}`;
    this.#read(null);
  }

  /**
   * Shows the card's new state where the user sees it, unless they have gone back to typing.
   * @param {Child[]} state
   */
  #show(...state) {
    const hadFocus = this.view.contains(document.activeElement);
    fill(this.#state, state);
    if (hadFocus && !this.view.contains(document.activeElement)) this.view.focus({ preventScroll: true });
    if (document.activeElement?.id !== "text") this.#state.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {string} doing
   * @param {(isCurrent: () => boolean) => Promise<unknown>} work
   */
  #run(doing, work) {
    const turn = ++this.#turn;
    const isCurrent = () => turn === this.#turn;
    this.#show(element("p", { class: "note small" }, `${doing}…`), progressBar(null, doing));
    queue = queue
      .then(() => isCurrent() && work(isCurrent))
      .catch((error) => {
        if (!isCurrent()) return;
        const isUnreadable = error instanceof UnreadableFile;
        const action = isUnreadable
          ? button("Choose a file", this.#chooseAnother)
          : button("Try again", () => this.#run(doing, work));
        this.#drawChoices(isUnreadable ? null : this.#preview);
        this.#show(notice("danger", messageOf(error), action));
      });
  }

  /** Read here, since a request fails alike for a file that is gone and a server that is. */
  async #content() {
    const most = server.info?.most_request_bytes ?? Infinity;
    if (this.#isFolder) throw new UnreadableFile("This is a folder. Drop the files that are in it.");
    if (this.#file.size > most)
      throw new UnreadableFile(`This file is over ${most / 1e6} MB. Send it in parts.`);
    return this.#file.arrayBuffer().catch(() => {
      throw new UnreadableFile("The file was changed or moved after you chose it. Choose it again.");
    });
  }

  /**
   * @param {string} route
   * @param {Partial<FilePreview>} choices
   */
  async #send(route, { sheet, encoding, header, text }) {
    const query = new URLSearchParams({ name: this.#file.name, for_page: "true" });
    if (sheet) query.set("sheet", sheet);
    if (encoding) query.set("encoding", encoding);
    if (header === false) query.set("no_header", "true");
    for (const column of text ?? []) query.append("text", column);
    return post(`${route}?${query}`, await this.#content());
  }

  /** @param {Partial<FilePreview> | null} change None at first, when a plain file is labelled at once. */
  #read(change) {
    const choices = Object.assign(this.#preview ?? {}, change, { text: [] });
    this.#run("Reading the file", async (isCurrent) => {
      /** @type {FilePreview} */
      const preview = await (await this.#send("preview-file", choices)).json().catch(noAnswer);
      if (!isCurrent()) return;
      this.#preview = preview;
      if (change || isInDoubt(preview)) this.#ask(preview);
      else this.#label(preview);
    });
  }

  /** @param {FilePreview} preview */
  #ask(preview) {
    const again = button("Try again", () => this.#read({}));
    this.#drawChoices(preview);
    this.#show(
      preview.problem
        ? notice("danger", preview.problem, again)
        : notice("", "Check that the tinted column holds the texts, and that they read right."),
    );
    if (document.activeElement?.id !== "text") this.view.scrollIntoView({ block: "nearest" });
  }

  /** @param {FilePreview | null} preview */
  #drawChoices(preview) {
    const focused = this.#choices.contains(document.activeElement) ? document.activeElement?.id : null;
    if (preview) this.#table.show({ ...preview, label: [] });
    this.#choices.hidden = !preview;
    fill(this.#choices, preview ? [this.#form(preview), this.#table.view] : []);
    if (focused) (document.getElementById(focused) ?? this.view).focus({ preventScroll: true });
  }

  /** @param {FilePreview} preview */
  #form(preview) {
    const { sheets, sheet, encoding, header } = preview;
    const [text, joined] = preview.text;
    const columns = named(preview.columns.map(({ name }) => name));
    /** @type {[string, string][]} */
    const others = [["", "None"], ...columns.filter(([name]) => name !== text)];
    /** @param {string[]} names */
    const pick = (...names) => this.#drawChoices(Object.assign(preview, { text: names.filter(Boolean) }));
    const onchange = () => this.#read({ header: !header });
    const tick = element("input", { type: "checkbox", id: `${this.#id}-header`, checked: header, onchange });
    return element(
      "div",
      { class: "stack", "--gap": ".75rem" },
      sheets.length > 1 &&
        pickList(`${this.#id}-sheet`, "Sheet", named(sheets), sheet, (sheet) => this.#read({ sheet })),
      columns.length > 0 && pickList(`${this.#id}-text`, "Column with the text", columns, text, pick),
      !sheets.length &&
        characterSetList(`${this.#id}-encoding`, encoding, (encoding) => this.#read({ encoding })),
      element(
        "details",
        { open: this.#hasOptionsOpen, ontoggle: (event) => (this.#hasOptionsOpen = event.target.open) },
        element("summary", { class: "small" }, "More options"),
        others.length > 1 &&
          pickList(`${this.#id}-joined`, "A second column of text", others, joined, (name) =>
            pick(text, name),
          ),
        element("label", { class: "tick" }, tick, "The first row holds the headings"),
      ),
      // While the file is read anew, no column is chosen.
      button("Label this file", () => preview.text.length && this.#label(preview), "primary", {
        id: `${this.#id}-label`,
        disabled: !text,
      }),
    );
  }

  /** @param {FilePreview} preview */
  #label(preview) {
    this.#drawChoices(null);
    this.#run("Labelling", async (isCurrent) => {
      const response = await this.#send("label-file", preview);
      if (isCurrent()) this.#showDone(preview, response, await download(response.clone()));
    });
  }

  /**
   * @param {FilePreview} preview
   * @param {Response} response
   * @param {string} name
   */
  #showDone(preview, response, name) {
    const notes = decodeURIComponent(response.headers.get("Keysift-Notes") ?? "");
    const earlier = chip("Labelled by an earlier model");
    const markEarlier = () => (earlier.hidden = response.headers.get("Keysift-Model") === server.info?.model);
    changes.addEventListener("model", markEarlier);
    markEarlier();
    const from = [" The texts were those in ", isolated(`“${preview.text.join("” and “")}”`), "."];
    this.#show(
      notice("good", ["Done: ", isolated(name), ".", ...(preview.columns.length > 1 ? from : [])]),
      notes && notice("warning", notes),
      element(
        "div",
        { class: "cluster" },
        button("Download again", () => download(response.clone())),
        button("Label it anew", () => this.#ask(preview), "quiet"),
        earlier,
      ),
    );
  }
}
