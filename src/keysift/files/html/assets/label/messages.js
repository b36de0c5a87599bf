// What the page says outside of its screens: the passing message, the connection, and the project's notices.

import { button, notice, progressBar } from "../shared/components.js";
import { byId, element, fill } from "../shared/elements.js";
import { messageOf } from "../shared/requests.js";
import { recall, remember } from "./browser_storage.js";
import { refusal, unsaved } from "./saving.js";
import { connection, state } from "./server.js";

/** @import {Child} from "../shared/elements.js" */

const TOAST_MS = 6000;
let toastTimer = 0;
let connectionWords = "";
let noticeWords = "";

/**
 * @param {Child | Child[]} content
 * @param {"" | "good" | "warning" | "danger"} tone
 * @param {Child} [action]
 */
export function toast(content, tone = "", action) {
  clearTimeout(toastTimer);
  fill(byId("toast"), notice(tone, content, action));
  toastTimer = setTimeout(clearToast, tone === "danger" ? 3 * TOAST_MS : TOAST_MS);
}

export function clearToast() {
  fill(byId("toast"));
}

/** @param {unknown} error */
export function toastError(error) {
  toast(messageOf(error), "danger");
}

function connectionProblem() {
  const waiting = unsaved
    ? "Your last change is kept in this browser, and will be saved as soon as it can be."
    : "All your answers are saved.";
  if (connection === "lost")
    return `The connection to keysift is lost. If you closed it, start it again. ${waiting}`;
  if (connection === "locked")
    return `To go on, open the link that keysift showed when it last started. ${waiting}`;
  return refusal ? `Not saved yet. ${refusal} ${waiting}` : "";
}

export function showConnection() {
  const words = state ? connectionProblem() : "";
  if (words !== connectionWords) fill(byId("connection"), words && notice("danger", words));
  connectionWords = words;
}

export function showNotices() {
  /** @type {string[]} */
  const seen = recall("seen notices") ?? [];
  const keyOf = (/** @type {string} */ words) => `${state?.run} ${words}`;
  const fresh = (state?.notices ?? []).filter((words) => !seen.includes(keyOf(words)));
  const problem = state?.phase === "open" && state.problem;
  if (noticeWords === (noticeWords = JSON.stringify([fresh, problem]))) return;
  const dismiss = () => {
    remember("seen notices", state?.notices.map(keyOf));
    showNotices();
  };
  fill(
    byId("notices"),
    problem && notice("warning", problem),
    fresh.length > 0 && notice("", fresh.join(" "), button("Dismiss", dismiss, "quiet")),
  );
}

/** The work in the background, if there is any. */
export function workLine() {
  const work = state?.work;
  return (
    work && element("span", { class: "work note small" }, work.stage, progressBar(work.share, work.stage))
  );
}
