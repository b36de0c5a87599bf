// The screen on which texts are labelled, one at a time.

import { button, emptyState, keyCap } from "../shared/components.js";
import { element, fill, isolated } from "../shared/elements.js";
import { counted, number, percent } from "../shared/phrasing.js";
import { RequestError } from "../shared/requests.js";
import { CategoryPicker } from "./category_picker.js";
import { HeldKeys, refuseKey } from "./held_keys.js";
import { digitOf, isInField, letterOf, pressesControl, startsWord } from "./keyboard.js";
import { clearToast, toast, toastError, workLine } from "./messages.js";
import { save, unsaved } from "./saving.js";
import { searchProgress } from "./search_progress.js";
import { call, project } from "./server.js";
import { TextView } from "./text_view.js";
import { undoneWords, undoThen } from "./undoing.js";
import { answerChip, answerWords } from "./wording.js";

/** @import {Choice} from "./category_picker.js" */
/** @import {Card} from "./types.js" */
/** @import {Undone} from "./undoing.js" */
/** @typedef {{title: string, texts: number[], place: number, origin: string, isBlind: boolean}} Batch */

const RETRY_MS = 1000;
const ANNOUNCED_CHARACTERS = 600;
const ARROW_STEPS = /** @type {Record<string, 1 | -1>} */ ({ ArrowDown: 1, ArrowUp: -1 });
const PAGE_STEPS = /** @type {Record<string, 1 | -1>} */ ({ PageDown: 1, PageUp: -1 });

/** @type {Batch | null} */
let requestedBatch = null;

/**
 * Shows these texts in turn, and then goes back to the present screen.
 * @param {string} title
 * @param {number[]} texts
 * @param {boolean} [isBlind] Show no answer and no guess, which would sway the user.
 */
export function labelInTurn(title, texts, isBlind = false) {
  requestedBatch = { title, texts, place: 0, origin: location.hash, isBlind };
  location.hash = "label";
}

function choosingHint() {
  return project().categories.length ? "Choose from the list" : "Type the name of a first category";
}

export class LabelScreen {
  view = element("div");
  /** @type {Card | null} It is never refreshed once it has a guess, so a key means what the eye saw. */
  #card = null;
  /** @type {string[]} What Enter saves. */
  #chosen = [];
  #shownAt = 0;
  #isTouched = false;
  #requests = 0;
  #categoryNames = "";
  #batch = requestedBatch;
  #keys = new HeldKeys();

  #text = new TextView((words) => this.#announce(words ? `Reason: ${words}` : "No reason is marked."));
  #picker = new CategoryPicker((choice, event) => this.#pick(choice, event));
  #about = element("header", { class: "cluster apart" });
  #guess = element("div", { id: "guess" });
  #accept = button("", (event) => this.#acceptChosen(event), "primary large");
  #last = element("div", { id: "last" });
  #tally = element("div", { class: "cluster" });
  #search = element("section", { class: "padded stack", "--gap": ".4rem" });
  #announcer = element("p", { class: "for-screen-readers", role: "status" });
  #desk = element(
    "div",
    { class: "desk", onclick: (event) => this.#releaseFocus(event) },
    element("h1", { class: "for-screen-readers" }, "Label"),
    element(
      "div",
      { class: "surface card" },
      this.#about,
      this.#text.view,
      this.#text.keySentence,
      element(
        "footer",
        {},
        this.#guess,
        button([keyCap("←"), "Undo"], () => this.undo(), "quiet"),
        button(["Skip", keyCap("→")], (event) => this.#answer(null, event), "quiet"),
        this.#accept,
      ),
    ),
    this.#picker.view,
    element("div", { class: "underline cluster apart" }, this.#last, this.#tally),
    this.#announcer,
  );

  constructor() {
    requestedBatch = null;
    if (project().task === "find") this.#picker.view.append(this.#search);
    fill(this.#last, "Every answer is saved at once. Click a sentence to mark it as the reason.");
    this.#load(this.#batch?.texts[0]);
  }

  update() {
    const { answered, texts, categories, round, remaining, accuracy, task } = project();
    const figures = [
      `${number(answered)} of ${number(texts)} labelled`,
      task !== "find" && accuracy && `accuracy about ${percent(accuracy.estimate)}`,
    ];
    fill(this.#tally, workLine(), element("span", {}, figures.filter(Boolean).join(" · ")));
    if (task === "find") fill(this.#search, searchProgress());
    const names = JSON.stringify(categories.map(({ name }) => name));
    if (names !== this.#categoryNames && this.#card) this.#showChosen();
    this.#categoryNames = names;
    if (this.#requests) return;
    if (!this.#card && remaining) this.#load();
    else if (this.#card && !this.#card.guess && round && !this.#batch?.isBlind) this.#addGuess(this.#card);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const isFinding = event.target === this.#picker.field;
    if (!isFinding && (isInField(event) || pressesControl(event))) return;
    const action = isFinding ? this.#finderAction(event) : this.#action(event);
    if (action) {
      event.preventDefault();
      const mayRepeat = event.key in ARROW_STEPS || event.key in PAGE_STEPS;
      if (!event.repeat || mayRepeat) this.#keys.run(action);
    } else if (!isFinding && startsWord(event)) {
      if (project().task === "find") toast("Press Y for yes or N for no.");
      else this.#picker.field.focus(); // the browser then types the letter there
    }
  }

  /** @param {KeyboardEvent} event */
  #action(event) {
    const { key } = event;
    if (key === "ArrowLeft") return () => this.undo();
    if (!this.#card && !this.#requests) return null;
    if (key === "Enter") return () => this.#acceptChosen(event);
    if (key === "ArrowRight") return () => this.#answer(null, event);
    if (key === "Escape") return () => this.#text.mark([]);
    if (key === " ") return () => this.#picker.field.focus();
    if (key in ARROW_STEPS) return () => this.#text.markNext(ARROW_STEPS[key], event.shiftKey);
    if (key in PAGE_STEPS) return () => this.#text.turnPage(PAGE_STEPS[key]);
    return this.#categoryAction(event);
  }

  /** @param {KeyboardEvent} event */
  #finderAction(event) {
    const { key } = event;
    const choice = this.#picker.activeChoice;
    if (key === "Escape") return () => this.#picker.clear();
    if (key === "Enter") return () => choice && this.#pick(choice, event);
    if (key in ARROW_STEPS) return () => this.#picker.move(ARROW_STEPS[key]);
    if (this.#picker.field.value) return null;
    return key === " " ? () => this.#picker.move(1) : this.#action(event);
  }

  /** @param {KeyboardEvent} event */
  #categoryAction(event) {
    let key = digitOf(event);
    if (project().task === "find")
      key = { 1: "Y", y: "Y", 2: "N", n: "N" }[key ?? letterOf(event) ?? ""] ?? null;
    if (key === null) return null;
    return () => {
      const name = [...this.#picker.keys].find(([, its]) => its === key)?.[0];
      if (name === undefined) toast(`No category has the key ${key}.`);
      else this.#pick({ name }, event);
    };
  }

  /**
   * After a click, Enter must accept the guess and not press the clicked button again.
   * @param {MouseEvent} event
   */
  #releaseFocus(event) {
    if (event.detail && event.target instanceof Element) event.target.closest("button")?.blur();
  }

  /**
   * Whether the user could see the present text when they acted. If not, they are told.
   * @param {Event} event
   */
  #wasSeen(event) {
    if (event instanceof MouseEvent && event.detail > 1 && event.timeStamp - this.#shownAt < 250)
      return false; // a double click
    if (this.#card && !this.#requests && !unsaved && event.timeStamp >= this.#shownAt) return true;
    refuseKey();
    return false;
  }

  /**
   * @param {Choice} choice
   * @param {Event} event
   */
  #pick({ name, isNew }, event) {
    if (!this.#wasSeen(event)) return;
    this.#picker.clear();
    if (!isNew) return this.#choose(name);
    this.#keys.during(async () => {
      const isAdded = Boolean(await this.#during(save("categories/ensure", { name })));
      if (isAdded) this.#choose(name);
      return isAdded;
    });
  }

  /** @param {string} name */
  #choose(name) {
    if (project().task !== "several") return void this.#save([name]);
    const isTicked = !this.#chosen.includes(name);
    this.#chosen = isTicked ? [...this.#chosen, name] : this.#chosen.filter((other) => other !== name);
    this.#isTouched = true;
    this.#showChosen();
    this.#announce(`${name} is ${isTicked ? "ticked" : "unticked"}.`);
  }

  /** @param {Event} event */
  #acceptChosen(event) {
    if (this.#card && !this.#canAccept()) toast("There is no guess. Choose an answer from the list.");
    else this.#answer(this.#chosen, event);
  }

  #canAccept() {
    return project().task === "several" || this.#chosen.length > 0;
  }

  /**
   * @param {string[] | null} labels
   * @param {Event} event
   */
  #answer(labels, event) {
    if (!this.#wasSeen(event)) return;
    const isKept = labels === null && this.#batch && this.#card?.answer;
    if (isKept)
      this.#load(this.#stepBatch()); // skipping past an answered text leaves its answer
    else this.#save(labels);
  }

  /** @param {string[] | null} labels */
  async #save(labels) {
    const card = this.#card;
    if (!card) return;
    clearToast();
    const quotes = labels ? this.#text.quotes : [];
    const then = this.#batch?.texts[this.#batch.place + 1] ?? "next";
    const reply = await this.#during(save("answer", { texts: [card.number], labels, quotes, then }));
    if (!reply) return this.#load(card.number); // another tab may have changed the categories
    const opening = element("bdi", { class: "opening" }, card.text.slice(0, 200));
    fill(this.#last, "Saved", answerChip(labels), opening);
    this.#stepBatch();
    this.#show(reply.card);
  }

  /** @returns {number | undefined} The batch's next text. */
  #stepBatch() {
    const batch = this.#batch;
    if (batch && ++batch.place === batch.texts.length) {
      this.#batch = null;
      if (this.view.isConnected) location.hash = batch.origin;
    }
    return batch?.texts[batch.place];
  }

  /** It waits its turn behind an answer that is still being saved. */
  undo() {
    this.#keys.during(async () => {
      const before = this.#card;
      await this.#during(undoThen((undone) => this.#showUndone(undone)));
      return this.#card !== before && this.#shownAt === 0;
    });
  }

  /** @param {Undone} undone */
  async #showUndone(undone) {
    if (!undone.card) toast(undoneWords(undone));
    if (undone.kind === null) return;
    fill(this.#last, undoneWords(undone));
    if (!undone.card) return this.#load(this.#card?.number);
    const place = this.#batch?.texts.indexOf(undone.card.number) ?? -1;
    this.#batch = this.#batch && place >= 0 ? { ...this.#batch, place } : null;
    this.#show(undone.card);
    this.#shownAt = 0; // the user has seen it before
  }

  /**
   * No answer is taken until the request ends.
   * @param {Promise<any>} request
   * @returns {Promise<any>} Its reply, or nothing if it failed.
   */
  async #during(request) {
    this.#requests += 1;
    try {
      return await request;
    } catch (error) {
      toastError(error);
    } finally {
      this.#requests -= 1;
    }
  }

  /** @param {number} [text] If none is given, the one most worth asking. */
  async #load(text) {
    /** @returns {Promise<any>} */
    const fetchCard = () =>
      call("card", { text }).catch(async (error) => {
        const isLost = error instanceof RequestError && [0, 401, 503].includes(error.status);
        if (!isLost || !this.view.isConnected) throw error;
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
        return fetchCard();
      });
    const reply = await this.#during(fetchCard());
    if (reply) this.#show(reply.card);
  }

  /**
   * For a text that was shown before the first model was ready.
   * @param {Card} card
   */
  async #addGuess(card) {
    const reply = await call("card", { text: card.number }).catch(() => null);
    const isInUse = this.#isTouched || this.#text.quotes.length > 0 || this.#requests > 0;
    if (reply?.card.guess && card === this.#card && !isInUse) this.#show(reply.card);
  }

  /** @param {Card | null} card */
  #show(card) {
    if (card && this.#batch?.isBlind)
      card = { ...card, answer: null, guess: null, ranked: [], key_sentence: null };
    this.#card = card;
    if (!card) return this.#showEnd();
    this.#chosen = card.answer?.labels ?? card.guess ?? [];
    this.#isTouched = false;
    if (this.view.firstChild !== this.#desk) fill(this.view, this.#desk);
    this.#desk.dataset.text = String(card.number);
    this.#text.show(card);
    this.#showAbout(card);
    this.#showChosen();
    this.update();
    const guess = [...this.#guess.children].map((line) => line.textContent).join(": ");
    this.#announce(`${card.text.slice(0, ANNOUNCED_CHARACTERS)} ${guess}`);
    this.#shownAt = performance.now();
  }

  #showEnd() {
    const { skipped } = project();
    const explanation = skipped ? `You skipped ${counted(skipped, "text")}, which Review lists. ` : "";
    const onward = element("a", { class: "button primary", href: "#export" }, "Export");
    const actions = element(
      "div",
      { class: "cluster" },
      button([keyCap("←"), "Undo"], () => this.undo()),
      onward,
    );
    const title = element("h1", { class: "for-screen-readers" }, "Label");
    fill(this.view, title, emptyState("No text is left", `${explanation}Your sheet is ready.`, actions));
  }

  /** @param {Card} card */
  #showAbout(card) {
    const { task, find } = project();
    const batch = this.#batch;
    const question = {
      one: ["Which category fits best?"],
      several: ["Which categories apply?"],
      find: ["Does this match “", element("strong", {}, isolated(find ?? "")), "”?"],
    }[task];
    const facts = [
      batch && `${batch.title}: ${number(batch.place + 1)} of ${number(batch.texts.length)}`,
      card.copies > 1 && `In ${counted(card.copies, "row")}`,
    ];
    const back =
      batch && element("a", { href: batch.origin }, batch.isBlind ? "See the results" : "Back to the list");
    fill(
      this.#about,
      element("span", {}, question),
      element("span", { class: "cluster" }, facts.filter(Boolean).join(" · "), back),
    );
  }

  #showChosen() {
    const card = this.#card;
    if (!card) return;
    const isSeveral = project().task === "several";
    const isAnswered = Boolean(card.answer?.labels);
    const probability = isSeveral ? undefined : new Map(card.ranked).get(this.#chosen[0]);
    let source = probability === undefined ? "Guess" : `Guess · ${percent(probability)} likely`;
    if (this.#isTouched) source = "Your choice";
    else if (isAnswered) source = "Present answer";
    else if (this.#batch?.isBlind) source = "The LLM’s answer is hidden";
    else if (!card.guess) source = "No guess yet";
    const words = this.#canAccept() ? answerWords(this.#chosen) : choosingHint();
    fill(this.#guess, element("p", { class: "eyebrow" }, source), element("strong", {}, isolated(words)));
    fill(this.#accept, isSeveral ? "Save" : isAnswered ? "Keep" : "Accept", keyCap("Enter"));
    this.#accept.disabled = !this.#canAccept();
    this.#picker.show(card.ranked, this.#chosen);
  }

  /** @param {string} words */
  #announce(words) {
    this.#announcer.textContent = words;
  }
}
