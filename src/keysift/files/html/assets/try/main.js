// The server's page: its notices, its token, and the files that are dropped on it.

import { button, notice } from "../shared/components.js";
import { byId, fill } from "../shared/elements.js";
import { counted } from "../shared/phrasing.js";
import { FileCard } from "./file_card.js";
import { changes, check, keepChecking, server } from "./server.js";
import { startTextTrial } from "./text_trial.js";

const token = /** @type {HTMLInputElement} */ (byId("token"));
const picker = /** @type {HTMLInputElement} */ (byId("file"));

function showConnection() {
  const [isLocked, wasLocked] = [server.connection === "locked", !byId("unlock").hidden];
  const lost = "The server does not answer. This page goes on by itself once it is back.";
  fill(byId("connection"), server.connection === "lost" && notice("danger", lost));
  byId("unlock").hidden = !isLocked;
  byId("token-problem").textContent = "";
  if (isLocked) token.focus();
  else if (wasLocked) byId("text").focus();
}

/** @param {Event} event Its detail is the model that was served before. */
function showModel(event) {
  if (!server.info) return;
  const { method, labels, model } = server.info;
  byId("about").textContent = `${method}, ${counted(labels.length, "label")}, model ${model}`;
  if (!(event instanceof CustomEvent && event.detail)) return;
  const dismiss = button("Dismiss", () => (fill(byId("swap")), byId("text").focus()), "quiet");
  fill(
    byId("swap"),
    notice("warning", `The server now has another model, ${model}. The page shows its answers.`, dismiss),
  );
}

/** @param {SubmitEvent} event */
async function unlock(event) {
  event.preventDefault();
  const typed = token.value.trim();
  const stray = typed.match(/[^!-~]/u); // the browser would refuse to send it
  if (!stray) {
    server.token = typed;
    await check();
  }
  if (server.connection !== "locked") return;
  byId("token-problem").textContent = stray
    ? `A token has only plain letters, digits and signs. This one has ${stray[0].trim() || "a space"} in it.`
    : "That is not the token.";
}

/** @param {{file: File, isFolder: boolean}[]} entries */
function addFiles(entries) {
  const cards = entries.map(({ file, isFolder }) => new FileCard(file, isFolder, () => picker.click()).view);
  byId("files").prepend(...cards);
  cards[0]?.focus({ preventScroll: true });
  cards[0]?.scrollIntoView({ block: "center" });
}

/** @param {DragEvent} event */
function drag(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").classList.toggle("over", event.type === "dragover");
  if (event.type !== "drop") return;
  addFiles(
    [...event.dataTransfer.items].flatMap((item) => {
      const file = item.getAsFile();
      return file ? [{ file, isFolder: item.webkitGetAsEntry()?.isDirectory ?? false }] : [];
    }),
  );
}

changes.addEventListener("connection", showConnection);
changes.addEventListener("model", showModel);
byId("unlock").addEventListener("submit", unlock);
byId("choose").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  addFiles([...(picker.files ?? [])].map((file) => ({ file, isFolder: false })));
  picker.value = ""; // so that the same file can be chosen again
});
for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"]))
  document.addEventListener(kind, drag);
document.addEventListener("visibilitychange", check);
startTextTrial();
keepChecking();
