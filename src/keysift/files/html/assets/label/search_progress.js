// Beside the text, when finding: how many are found, and whether it is safe to stop.

import { progressBar } from "../shared/components.js";
import { element } from "../shared/elements.js";
import { counted, number } from "../shared/phrasing.js";
import { project } from "./server.js";

export function searchProgress() {
  const { found, answered, search_stop: stop } = project();
  return [
    element("h2", { class: "eyebrow" }, stop?.is_safe ? "You can stop" : "Found so far"),
    element("p", { class: "figure" }, number(found)),
    element("p", { class: "note small" }, `in ${counted(answered, "text")} read`),
    stop && progressBar(stop.recall, "Share that is surely found"),
    stop && element("p", { class: "note small" }, stop.message),
  ];
}
