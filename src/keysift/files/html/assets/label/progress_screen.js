// How far the job has come: accuracy, counts, and whether to go on.

import { lineChart } from "../shared/chart.js";
import { emptyState, intervalBar, notice, progressBar, tile } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { counted, number, percent } from "../shared/phrasing.js";
import { project } from "./server.js";
import { heading } from "./wording.js";

/** @import {Project} from "./types.js" */

const FEWEST_FOR_COUNTS = 8; // random answers; with fewer, a single one moves a count by much of the pile

/** @param {Project} project */
function accuracyTile({ accuracy, random_answers: sample }) {
  if (!accuracy) return tile("Accuracy", "Not yet", "It shows after a few more answers.");
  const range = `Probably ${percent(accuracy.low)} to ${percent(accuracy.high)}, judged on ${counted(sample, "text")} drawn at random.`;
  return tile("Accuracy", percent(accuracy.estimate), intervalBar(accuracy, 1), range);
}

/** @param {Project} project */
function curveSection({ curve, task }) {
  if (curve.length < 2 || task === "find") return null;
  const points = curve
    .map(({ answers, accuracy }) => ({
      x: answers,
      y: 100 * accuracy.estimate,
      low: 100 * accuracy.low,
      high: 100 * accuracy.high,
    }))
    .filter((point, place, all) => all.slice(place + 1).every((later) => later.x > point.x)); // others were undone
  const description = `Accuracy went from ${number(points[0].y)}% to ${number(points[points.length - 1].y)}%.`;
  const chart = lineChart(points, { description, xName: "Answers", yUnit: "%", yMost: 100 });
  return element(
    "section",
    { class: "surface padded stack" },
    element("h2", {}, "Accuracy as you answer"),
    chart,
  );
}

/** @param {Project} project */
function countsSection({ categories, rows, task, find, remaining, random_answers: sample }) {
  if (remaining && sample < FEWEST_FOR_COUNTS)
    return emptyState(
      "Counts will show here",
      "After a few dozen answers, keysift can say how many rows there are of each kind, and how sure that is.",
    );
  const shown = categories
    .flatMap(({ name, answers, count }) =>
      count && (task !== "find" || name === find) ? [{ name, answers, count }] : [],
    )
    .sort((one, other) => other.count.estimate - one.count.estimate);
  if (!shown.length) return null;
  const most = Math.max(...shown.map(({ count }) => count.high));
  const headings = ["Answers", "Estimated rows", "Probably between"].map((name) =>
    element("th", { class: "number" }, name),
  );
  const lines = shown.map(({ name, answers, count }) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, isolated(name)),
      [number(answers), number(count.estimate), `${number(count.low)} – ${number(count.high)}`].map(
        (figure) => element("td", { class: "number" }, figure),
      ),
      element("td", { class: "plot" }, intervalBar(count, most)),
    ),
  );
  const head = element(
    "thead",
    {},
    element("tr", {}, element("th", {}, "Category"), headings, element("td", { class: "plot" })),
  );
  const note = element(
    "p",
    { class: "note small" },
    `Among all ${counted(rows, "row")}. Each range is a 95% interval, and narrows as you answer.`,
  );
  const title = element(
    "div",
    { class: "padded stack", "--gap": ".2rem" },
    element("h2", {}, "How many of each"),
    note,
  );
  return element(
    "section",
    { class: "surface scrolls" },
    title,
    element("table", { class: "table" }, head, element("tbody", {}, lines)),
  );
}

export class ProgressScreen {
  view = element("div", { class: "screen stack" });

  update() {
    const now = project();
    const stop = now.search_stop;
    const advice = stop?.message ?? now.advice;
    const share = progressBar(now.answered / now.texts, "Labelled");
    const labelled = tile(
      "Labelled",
      number(now.answered),
      share,
      `Of ${counted(now.texts, "text")}; ${number(now.skipped)} skipped.`,
    );
    const figures =
      now.task === "find"
        ? [
            tile("Found", number(now.found), "Texts that you said yes to."),
            tile(
              "Safe to stop?",
              stop?.is_safe ? "Yes" : "Not yet",
              stop && progressBar(stop.recall, "Share that is surely found"),
            ),
          ]
        : [accuracyTile(now)];
    fill(
      this.view,
      heading("Progress", "How good the guesses are, and what your texts hold."),
      advice && notice(stop?.is_safe ? "good" : "", advice),
      element("div", { class: "tiles" }, labelled, figures),
      curveSection(now),
      countsSection(now),
    );
  }
}
