// A typed text with its label and evidence. The server cuts the text at its offsets, so none is indexed here.

import { byId, element, fill, isolated } from "../shared/elements.js";
import { directionOf } from "../shared/phrasing.js";
import { messageOf } from "../shared/requests.js";
import { changes, check, labelNamed, post, server } from "./server.js";

/** @import {Child} from "../shared/elements.js" */
/** @import {Highlighted, Label, Likelihood} from "./types.js" */

const PAUSE_MS = 80;
const text = /** @type {HTMLTextAreaElement} */ (byId("text"));
const whyNot = /** @type {HTMLSelectElement} */ (byId("why-not"));
let asked = 0;
let timer = 0;

/** @param {Label} label */
const name = (label) => isolated(String(label));
/** @param {number} share */
const chance = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * @param {Highlighted} answer
 * @param {Label | undefined} wanted
 * @returns {Child[]}
 */
function questionOf({ predicted, explained, rival, score, base, kind }, wanted) {
  const names = predicted.flatMap((label, place) => [place > 0 && ", ", name(label)]);
  const says = predicted.length ? ["The model says ", ...names, "."] : ["The model gives no label."];
  if (wanted === undefined) return says;
  if (rival === null) {
    if (predicted.includes(wanted)) return [...says, " This is the evidence for ", name(wanted), "."];
    const { threshold, recall } = server.info ?? {};
    const needs = threshold && !recall?.length ? `, and needs ${chance(threshold)}` : "";
    const has = ` Each label is decided by itself. This one has ${chance(explained.probability)}`;
    const same = kind === "attention" && " The model looks at the same words for every label.";
    return ["Why not ", name(wanted), "?", has, needs, ".", same];
  }
  const winner = explained.label;
  if (wanted === winner) return [...says, " This is how it won over the runner-up, ", name(rival), "."];
  const headStart =
    score > 0 && base > score / 2
      ? [" Most of the lead is a head start: an empty text also leans to ", name(winner), "."]
      : [];
  return ["Why not ", name(rival), "? This is what made ", name(winner), " win over it.", ...headStart];
}

/**
 * @param {Highlighted} answer
 * @param {Label | undefined} wanted
 */
function showChances({ top, predicted }, wanted) {
  const focused = document.activeElement?.getAttribute("data-label");
  /** @param {Likelihood} likelihood */
  const row = ({ label, probability }) => {
    const isPredicted = predicted.includes(label);
    const onclick = () => {
      whyNot.value = isPredicted || label === wanted ? "" : String(label);
      update();
    };
    return element(
      "button",
      {
        type: "button",
        title: `Why ${isPredicted ? "" : "not "}${label}?`,
        "data-label": String(label),
        "aria-pressed": wanted === undefined ? isPredicted : label === wanted,
        onclick,
      },
      name(label),
      element("span", { class: "number" }, chance(probability)),
      element("span", { class: "meter", "--value": chance(probability) }),
    );
  };
  const rows = top.map(row);
  fill(byId("chances"), rows);
  rows.find((button) => button.dataset.label === focused)?.focus();
}

/** @param {Highlighted} answer */
function showLegend({ kind, explained, rival }) {
  for (const legend of byId("legends").children) {
    const shown = kind === "occlusion" ? "exact" : kind;
    legend.toggleAttribute("hidden", legend.getAttribute("data-kind") !== shown);
  }
  const captions = {
    for: ["For ", rival === null ? "the label" : name(explained.label)],
    against: rival === null ? ["Against it"] : ["For ", name(rival)],
  };
  const legend = byId("legends").querySelector(":scope > :not([hidden])");
  for (const [side, words] of Object.entries(captions)) {
    const caption = legend?.querySelector(`.${side}`);
    if (caption) fill(caption, words);
  }
}

/**
 * @param {Highlighted | null} answer
 * @param {Label} [wanted]
 */
function show(answer, wanted, problem = "") {
  byId("problem").textContent = problem;
  byId("answer").hidden = !answer;
  if (!answer) return;
  fill(byId("question"), questionOf(answer, wanted));
  byId("highlights").innerHTML = answer.html;
  text.dir = directionOf(text.value);
  for (const shown of byId("highlights").querySelectorAll(".text"))
    shown.setAttribute("dir", directionOf(shown.textContent));
  byId("why-unsure").textContent = answer.why_unsure;
  showLegend(answer);
  showChances(answer, wanted);
}

async function update() {
  const turn = ++asked;
  const wanted = labelNamed(whyNot.value);
  if (server.connection !== "up" || !text.value.trim()) return show(null);
  try {
    const whole = text.value.replace(/\p{Surrogate}/gu, "\ufffd"); // JSON cannot carry half a character
    /** @type {Highlighted} */
    const answer = await (await post("highlight", { text: whole, why_not: wanted })).json();
    if (turn !== asked) return; // an answer to older typing, or from an earlier model
    if (answer.model === server.info?.model) show(answer, wanted);
    else check(); // which asks again
  } catch (error) {
    if (turn === asked) show(null, wanted, messageOf(error));
  }
}

function listLabels() {
  const chosen = whyNot.value;
  const names = server.info?.labels.map(String) ?? [];
  const options = names.map((label) => new Option(label, label, false, label === chosen));
  fill(whyNot, new Option("Pick a label", ""), options);
}

export function startTextTrial() {
  text.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE_MS);
  });
  whyNot.addEventListener("change", update);
  changes.addEventListener("connection", update);
  changes.addEventListener("model", () => {
    show(null);
    listLabels();
    update();
  });
}
