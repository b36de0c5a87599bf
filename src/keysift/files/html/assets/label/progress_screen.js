// How far the job has come: accuracy, counts, and whether to go on.

import { lineChart } from "../shared/chart.js";
import { button, intervalBar, notice, progressBar, tile } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { counted, number, percent } from "../shared/phrasing.js";
import { labelInTurn } from "./label_screen.js";
import { project } from "./server.js";
import { heading } from "./wording.js";

/** @import {Estimate} from "../shared/components.js" */
/** @import {Project} from "./types.js" */

/**
 * @param {string} title
 * @param {Estimate | null} share
 * @param {number} sample
 */
function shareTile(title, share, sample, until = "It shows after a few more answers.") {
  if (!share) return tile(title, "Not yet", until);
  const range = `Probably ${percent(share.low)} to ${percent(share.high)}, judged on ${counted(sample, "text")} drawn at random.`;
  return tile(title, percent(share.estimate), intervalBar(share, 1), range);
}

/** @param {Project} project */
function checkSection({ llm_check: check }) {
  if (!check) return null;
  const { unchecked } = check;
  const until = "It shows once you have checked a few texts.";
  const start = () => labelInTurn("Checking", unchecked, true);
  return element(
    "section",
    { class: "stack" },
    element(
      "div",
      { class: "cluster apart" },
      element(
        "div",
        { class: "stack", "--gap": ".2rem" },
        element("h2", {}, "How often is the LLM right?"),
        element(
          "p",
          { class: "note small" },
          "Answer some random texts yourself, without seeing its answers. Yours replace them.",
        ),
      ),
      unchecked.length > 0 && button(`Check ${counted(unchecked.length, "text")}`, start, "primary"),
    ),
    element(
      "div",
      { class: "tiles" },
      shareTile("The LLM’s accuracy", check.llm_accuracy, check.checked, until),
      shareTile("keysift’s accuracy", check.model_accuracy, check.judged, until),
    ),
  );
}

/** @param {Project} project */
function curveSection({ curve, task, llm_check: check }) {
  if (curve.length < 2 || task === "find") return null;
  const points = curve
    .map(({ answers, accuracy }) => ({
      x: answers,
      y: 100 * accuracy.estimate,
      low: 100 * accuracy.low,
      high: 100 * accuracy.high,
    }))
    .filter((point, place, all) => all.slice(place + 1).every((later) => later.x > point.x)); // others were undone
  const figure = check ? "Agreement" : "Accuracy";
  const description = `${figure} went from ${number(points[0].y)}% to ${number(points[points.length - 1].y)}%.`;
  const chart = lineChart(points, { description, xName: "Answers", yUnit: "%", yMost: 100 });
  return element(
    "section",
    { class: "surface padded stack" },
    element("h2", {}, check ? "Agreement as the answers came" : "Accuracy as you answer"),
    chart,
  );
}

/** @param {Project} project */
function countsSection({ categories, rows, task, find, llm_check: check }) {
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
    check && " The counts take the LLM’s answers as right.",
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
    const { search_stop: stop, llm_check: check } = now;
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
            tile(
              "Found",
              number(now.found),
              now.answered_by.llm ? "Texts that you or the LLM said yes to." : "Texts that you said yes to.",
            ),
            tile(
              "Safe to stop?",
              stop?.is_safe ? "Yes" : "Not yet",
              stop && progressBar(stop.recall, "Share that is surely found"),
            ),
          ]
        : check
          ? [shareTile("Agreement with the LLM", check.agreement, check.sampled)]
          : [shareTile("Accuracy", now.accuracy, now.random_answers)];
    fill(
      this.view,
      heading("Progress", "How good the guesses are, and what your texts hold."),
      advice && notice(stop?.is_safe ? "good" : "", advice),
      element("div", { class: "tiles" }, labelled, figures),
      checkSection(now),
      curveSection(now),
      countsSection(now),
    );
  }
}
