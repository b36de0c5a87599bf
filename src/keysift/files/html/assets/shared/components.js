// The components of components.css that are built by a script.

import { element } from "./elements.js";
import { messageOf } from "./requests.js";

/** @import {Attributes, Child} from "./elements.js" */
/** @typedef {{estimate: number, low: number, high: number}} Estimate */

/** @param {string} key */
export function keyCap(key) {
  return element("kbd", {}, key);
}

/**
 * @param {Child | Child[]} content
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {string} kind Classes such as "primary" or "quiet".
 * @param {Attributes} attributes
 */
export function button(content, onclick, kind = "", attributes = {}) {
  return element("button", { type: "button", class: `button ${kind}`, onclick, ...attributes }, content);
}

/**
 * Shows a control as busy during its work, and ignores it meanwhile.
 * @param {Element} control
 * @param {() => Promise<unknown>} work
 * @param {(message: string) => void} onFailure
 */
export async function whileBusy(control, work, onFailure) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    onFailure(messageOf(error));
  } finally {
    control.ariaBusy = null;
  }
}

/** @param {string} words */
export function chip(words, tone = "") {
  return element("bdi", { class: `chip ${tone}` }, words);
}

/**
 * @param {"" | "good" | "warning" | "danger"} tone
 * @param {Child | Child[]} content
 * @param {Child} [action]
 */
export function notice(tone, content, action) {
  return element("div", { class: `notice ${tone}` }, element("span", {}, content), action);
}

/** A place for an error, which is hidden while it is empty. */
export function problemLine() {
  return element("p", { class: "notice danger", role: "alert" });
}

/**
 * @param {string} name
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(name, control, hint) {
  control.classList.add("input");
  return element("label", { class: "field" }, name, control, hint && element("small", {}, hint));
}

/**
 * @param {[value: string, name: string][]} options
 * @param {string | null} chosen
 * @param {Attributes} attributes
 */
export function select(options, chosen, attributes = {}) {
  const entries = options.map(([value, name]) =>
    element("option", { value, selected: value === chosen }, name),
  );
  return element("select", { class: "input", ...attributes }, entries);
}

/**
 * @param {number | null} share From 0 to 1; null if it is not known.
 * @param {string} name
 */
export function progressBar(share, name) {
  return element("span", {
    class: share === null ? "meter unknown" : "meter",
    role: "progressbar",
    "aria-label": name,
    "aria-valuenow": share === null ? null : Math.round(100 * share),
    "--value": `${100 * (share ?? 0)}%`,
  });
}

/**
 * It is a picture only, so put the figures beside it.
 * @param {Estimate} figure
 * @param {number} most The value of a full bar.
 */
export function intervalBar({ estimate, low, high }, most) {
  const place = (/** @type {number} */ value) => `${(100 * value) / (most || 1)}%`;
  const places = { "--value": place(estimate), "--low": place(low), "--high": place(high) };
  return element("span", { class: "meter interval", ...places });
}

/**
 * @param {string} name
 * @param {string} figure
 * @param {Child[]} details
 */
export function tile(name, figure, ...details) {
  return element(
    "section",
    { class: "surface padded stack", "--gap": ".35rem" },
    element("h2", { class: "eyebrow" }, name),
    element("p", { class: "figure" }, figure),
    details.map((detail) =>
      typeof detail === "string" ? element("p", { class: "note small" }, detail) : detail,
    ),
  );
}

/**
 * @param {string} title
 * @param {string} explanation
 * @param {Child[]} actions
 */
export function emptyState(title, explanation, ...actions) {
  const words = [element("h2", {}, title), element("p", {}, explanation)];
  return element("div", { class: "surface stack empty" }, words, actions);
}

/**
 * A modal dialog. With an action it is a form, which stays open and says why if the action fails.
 * @param {Child | Child[]} title
 * @param {Child[]} content
 * @param {{name: string, kind?: string, run: () => Promise<unknown>}} [action]
 */
export function openDialog(title, content, action) {
  const problem = problemLine();
  const submit = action && element("button", { class: `button ${action.kind ?? "primary"}` }, action.name);
  const close = button(action ? "Cancel" : "Close", () => dialog.close());
  const form = element(
    "form",
    { class: "stack" },
    element("h2", { id: "dialog-title" }, title),
    content,
    problem,
    element("footer", { class: "cluster" }, close, submit),
  );
  const dialog = element("dialog", { class: "surface", "aria-labelledby": "dialog-title" }, form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!action || !submit) return;
    const run = () => action.run().then(() => dialog.close());
    whileBusy(submit, run, (message) => (problem.textContent = message));
  });
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
