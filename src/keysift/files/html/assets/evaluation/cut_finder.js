// Finds the confidence to cut at, for a wanted accuracy or a wanted share of texts kept.

import { byId, element, fill } from "../shared/elements.js";
import { number } from "../shared/phrasing.js";

/** @typedef {{cut: number, kept: number, right: number}} Step */

const ROUNDING = 1e-9;

/**
 * Rounded down, so that it never promises too much.
 * @param {number} share
 */
function atLeast(share) {
  return `${(Math.floor(1000 * share + ROUNDING) / 10).toFixed(1)}%`;
}

/** @param {Step} step */
function accuracyOf(step) {
  return step.right / step.kept;
}

/**
 * @param {Step} step
 * @param {number} rows
 */
function described(step, rows) {
  const cut = element("strong", { id: "cut" }, String(step.cut));
  return [
    ...(step.kept === rows
      ? ["No cut is needed. That keeps "]
      : ["Cut at a confidence of ", cut, ". That keeps "]),
    element("strong", {}, atLeast(step.kept / rows)),
    ` of the texts (${number(step.kept)} of ${number(rows)}), and `,
    element("strong", {}, atLeast(accuracyOf(step))),
    " of those are right.",
  ];
}

/**
 * @param {Step[]} steps From the fewest texts kept to all.
 * @param {string} aim "right" or "kept".
 * @param {number} wanted A share.
 */
function answer(steps, aim, wanted) {
  if (!(wanted > 0 && wanted <= 1)) return ["Give a percentage above 0, up to 100."];
  const rows = steps[steps.length - 1].kept;
  const step =
    aim === "kept"
      ? steps.find(({ kept }) => kept / rows >= wanted - ROUNDING)
      : steps.filter((step) => accuracyOf(step) >= wanted - ROUNDING).at(-1);
  if (step) return described(step, rows);
  const best = steps.reduce((best, step) => (accuracyOf(step) >= accuracyOf(best) ? step : best));
  return ["No cut reaches that. This comes nearest: ", ...described(best, rows)];
}

export function startCutFinder() {
  const finder = byId("cut-finder");
  const wanted = /** @type {HTMLInputElement} */ (byId("wanted"));
  const aim = /** @type {HTMLSelectElement} */ (byId("aim"));
  /** @type {number[][]} */
  const saved = JSON.parse(finder.dataset.steps ?? "");
  const steps = saved.map(([cut, kept, right]) => ({ cut, kept, right }));
  const show = () => fill(byId("cut-answer"), answer(steps, aim.value, wanted.valueAsNumber / 100));
  finder.addEventListener("input", show);
  finder.hidden = false;
  show();
}
