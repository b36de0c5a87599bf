// The finished sheet, the summary and the model.

import { button, select, whileBusy } from "../shared/components.js";
import { element, fill } from "../shared/elements.js";
import { counted } from "../shared/phrasing.js";
import { download } from "../shared/requests.js";
import { toast, toastError, workLine } from "./messages.js";
import { project, send, state } from "./server.js";
import { heading } from "./wording.js";

/** @type {[string, string][]} */
const FORMATS = [
  ["xlsx", "Excel"],
  ["csv", "CSV"],
  ["jsonl", "JSON Lines"],
];

/**
 * @param {string} kind
 * @param {string} title
 * @param {string} explanation
 * @param {HTMLSelectElement} [format]
 */
function offer(kind, title, explanation, format) {
  const fetchFile = async () => {
    const response = await send(`export/${kind}`, { format: format?.value });
    const notes = decodeURIComponent(response.headers.get("Keysift-Notes") ?? "");
    toast(`${await download(response)} is in your downloads. ${notes}`, "good");
  };
  const control = button(
    `Download ${kind}`,
    () => whileBusy(control, fetchFile, toastError),
    format ? "primary" : "",
  );
  const words = element(
    "div",
    { class: "stack" },
    element("h2", {}, title),
    element("p", { class: "note small" }, explanation),
  );
  return element("li", { class: "entry" }, words, element("div", { class: "cluster" }, format, control));
}

export class ExportScreen {
  #work = element("div");
  view = element("div", { class: "screen stack" });

  constructor() {
    const { answered, texts } = project();
    const format = select(FORMATS, state?.file.toLowerCase().split(".").pop() ?? null, {
      "aria-label": "Format",
    });
    fill(
      this.view,
      heading(
        "Export",
        `${counted(answered, "text")} answered. The model labels the other ${counted(texts - answered, "text")}. You can go on afterwards.`,
      ),
      element(
        "ul",
        { class: "surface divided downloads" },
        offer(
          "sheet",
          "The labelled sheet",
          "Your rows and columns, with each row’s label, who gave it, the confidence and the evidence.",
          format,
        ),
        offer(
          "summary",
          "A one-page summary",
          "Counts with their ranges, and quotes. It opens in any browser.",
        ),
        offer(
          "model",
          "The model",
          "For labelling new texts with keysift later. It takes a moment to train.",
        ),
      ),
      this.#work,
    );
  }

  update() {
    fill(this.#work, workLine());
  }
}
