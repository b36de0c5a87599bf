// The labelling page: chooses the screen, and hands it the keys.

import { button, keyCap, progressBar } from "../shared/components.js";
import { byId, element, fill } from "../shared/elements.js";
import { CategoriesScreen } from "./categories_screen.js";
import { ExportScreen } from "./export_screen.js";
import { isComposing, isInField, isShortcut, isUndoShortcut, showKeys, startsWord } from "./keyboard.js";
import { LabelScreen } from "./label_screen.js";
import { showConnection, showNotices, toastError } from "./messages.js";
import { ProgressScreen } from "./progress_screen.js";
import { ReviewScreen } from "./review_screen.js";
import { saveLeftovers } from "./saving.js";
import { SearchScreen } from "./search_screen.js";
import { changes, connection, keepPolling, signIn, state } from "./server.js";
import { StartScreen } from "./start_screen.js";
import { undo } from "./undoing.js";

/** @import {Screen} from "./types.js" */

class WaitingScreen {
  view = element("div", { class: "waiting stack" });

  update() {
    const work = state?.work;
    let [title, detail] = [state ? `Opening ${state.file}` : "Opening", work?.stage ?? "One moment"];
    if (connection === "locked")
      [title, detail] = ["This page is private", "Open it by the link that keysift showed when it started."];
    if (connection === "lost")
      [title, detail] = ["keysift does not answer", "If you closed it, start it again."];
    const bar = connection === "up" && progressBar(work?.share ?? null, title);
    fill(this.view, element("h1", {}, title), bar, element("p", { class: "note" }, detail));
  }
}

/** @type {Record<string, new () => Screen>} */
const SCREENS = {
  waiting: WaitingScreen,
  start: StartScreen,
  label: LabelScreen,
  categories: CategoriesScreen,
  progress: ProgressScreen,
  review: ReviewScreen,
  export: ExportScreen,
  search: SearchScreen,
};
const TABS = ["label", "categories", "progress", "review", "export"];

let isCaughtUp = false;
let screenName = "";
/** @type {Screen | null} */
let screen = null;

/** @param {string} name */
const titleOf = (name) => name[0].toUpperCase() + name.slice(1);

function wantedScreen() {
  if (state?.phase === "start") return "start";
  if (!state?.project || !isCaughtUp) return "waiting";
  const asked = location.hash.slice(1);
  const name = [...TABS, "search"].includes(asked) ? asked : "label";
  if (asked || state.project.categories.length) return name;
  history.replaceState(null, "", "#categories");
  return "categories";
}

function draw() {
  const name = wantedScreen();
  if (name !== screenName) {
    [screenName, screen] = [name, new SCREENS[name]()];
    fill(byId("screen"), screen.view);
    const first = screen.view.querySelector("[autofocus]");
    (first instanceof HTMLElement ? first : byId("screen")).focus({ preventScroll: true });
    scrollTo(0, 0);
    for (const tab of byId("screens").children)
      tab.ariaCurrent = tab.getAttribute("href") === `#${name}` ? "page" : null;
  }
  byId("screens").hidden = byId("tools").hidden = name === "start" || name === "waiting";
  byId("file").textContent = state?.file ?? "keysift";
  document.title = [titleOf(name), state?.file, "keysift"].filter(Boolean).join(" · ");
  showNotices();
  screen?.update?.();
}

/** @param {number} step */
function goAlongTabs(step) {
  location.hash = TABS[(Math.max(0, TABS.indexOf(screenName)) + step + TABS.length) % TABS.length];
}

function goToSearch() {
  location.hash = "search";
  document.getElementById("search")?.focus();
}

/** @type {Record<string, () => void>} */
const PAGE_KEYS = {
  "?": showKeys,
  "؟": showKeys,
  "/": goToSearch,
  "[": () => goAlongTabs(-1),
  "]": () => goAlongTabs(1),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (byId("screens").hidden || document.querySelector("dialog[open]")) return;
  // An input method's first key must reach the field that finds a category; its later ones are its own.
  if (isComposing(event) && (isInField(event) || !startsWord(event))) return;
  if (event.repeat && event.key === "Enter") return event.preventDefault(); // it would press a button again
  if (isUndoShortcut(event) && !isInField(event)) {
    event.preventDefault();
    if (!event.repeat) screen instanceof LabelScreen ? screen.undo() : undo();
  } else if (isShortcut(event)) {
    return;
  } else if (event.key in PAGE_KEYS && !isInField(event)) {
    event.preventDefault();
    if (!event.repeat) PAGE_KEYS[event.key]();
  } else {
    screen?.onKey?.(event);
  }
}

/**
 * A tab that was clicked gives up the focus, so that Enter answers and does not follow the link again.
 * @param {MouseEvent} event
 */
function releaseFocus(event) {
  if (event.detail && !document.querySelector("dialog[open]") && screenName !== "search")
    byId("screen").focus({ preventScroll: true });
}

fill(
  byId("screens"),
  TABS.map((name) => element("a", { href: `#${name}` }, titleOf(name))),
);
fill(
  byId("tools"),
  button(["Search", keyCap("/")], goToSearch, "quiet"),
  button(
    [element("span", { class: "name" }, "Keys"), keyCap("?")],
    () => (byId("screen").focus(), showKeys()),
    "quiet",
    { "aria-label": "Keys" },
  ),
);
byId("screens").addEventListener("click", releaseFocus);
changes.addEventListener("state", draw);
changes.addEventListener("connection", () => {
  showConnection();
  if (screenName === "waiting") draw();
});
changes.addEventListener("undo", () => {
  screenName = ""; // its lists are out of date
  draw();
});
addEventListener("hashchange", () => signIn().then(draw));
addEventListener("keydown", onKey);

await signIn();
draw();
keepPolling();
await saveLeftovers().catch(toastError);
isCaughtUp = true;
draw();
