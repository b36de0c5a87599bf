// What a key press means, on any layout.

import { keyCap, openDialog } from "../shared/components.js";
import { element } from "../shared/elements.js";
import { project } from "./server.js";

/** @param {KeyboardEvent} event */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229; // Safari ends a composition before its last key
}

/**
 * Whether it is meant for the browser. AltGr, which Windows reports as Ctrl and Alt, only makes characters.
 * @param {KeyboardEvent} event
 */
export function isShortcut(event) {
  return (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
}

/**
 * The Latin letter of a key: its own, or on another script's layout the one at its place.
 * @param {KeyboardEvent} event
 */
export function letterOf(event) {
  if (/^[ -~]$/.test(event.key)) return event.key.toLowerCase();
  return /^Key([A-Z])$/.exec(event.code)?.[1].toLowerCase() ?? null;
}

/** @param {KeyboardEvent} event */
export function isUndoShortcut(event) {
  return (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && letterOf(event) === "z";
}

/**
 * French and Czech layouts need Shift for digits, so the row of digits counts without it too.
 * @param {KeyboardEvent} event
 */
export function digitOf(event) {
  if (/^\d$/.test(event.key)) return event.key;
  if (event.shiftKey || event.getModifierState("AltGraph")) return null;
  return /^Digit(\d)$/.exec(event.code)?.[1] ?? null;
}

/** @param {KeyboardEvent} event */
export function startsWord(event) {
  return /^[\p{L}\p{M}]$/u.test(event.key) || event.key === "Dead" || event.key === "Process";
}

/** @param {KeyboardEvent} event */
export function isInField(event) {
  return (
    event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select, textarea")
  );
}

/**
 * Whether the focused control has its own use for this key.
 * @param {KeyboardEvent} event
 */
export function pressesControl(event) {
  const isOnControl =
    event.target instanceof Element && event.target.matches("button, a, input, select, summary");
  return isOnControl && (event.key === "Enter" || event.key === " ");
}

export function showKeys() {
  const { task } = project();
  const verb = task === "several" ? "Tick or untick" : "Choose";
  /** @type {[keys: string[], meaning: string][]} */
  const choosing =
    task === "find"
      ? [[["Y", "N"], "Yes, it is one; no, it is not"]]
      : [
          [["1", "2", "3"], `${verb} the category with that key`],
          [["A–Z"], "Find a category by name, or make a new one"],
          [["Space"], "Go to the next likeliest categories"],
        ];
  /** @type {typeof choosing} */
  const keys = [
    [["Enter"], task === "several" ? "Save the ticked categories" : "Accept the guess"],
    ...choosing,
    [["→"], "Skip this text"],
    [["←"], "Undo; Ctrl+Z or ⌘Z does too"],
    [["↓", "↑"], "Mark a sentence as the reason; with Shift, several"],
    [["Esc"], "Clear what you typed or marked"],
    [["PgDn", "PgUp"], "Scroll a long text"],
    [["/"], "Search all texts"],
    [["[", "]"], "Go to the previous or the next screen"],
    [["?"], "Show these keys"],
  ];
  const rows = keys.flatMap(([caps, meaning]) => [
    element("dt", {}, caps.map(keyCap)),
    element("dd", {}, meaning),
  ]);
  openDialog("Keys", [element("dl", { class: "keys" }, rows)]);
}
