// Undo, for every screen.

import { button, openDialog } from "../shared/components.js";
import { element } from "../shared/elements.js";
import { counted } from "../shared/phrasing.js";
import { toast, toastError } from "./messages.js";
import { save } from "./saving.js";
import { changes } from "./server.js";

/** @import {Child} from "../shared/elements.js" */
/** @import {Card} from "./types.js" */
/** @typedef {{kind: string | null, texts: number, card: Card | null, to_confirm?: number}} Undone */

/** @param {Undone} undone */
export function undoneWords({ kind, texts }) {
  if (kind === null) return "There is nothing to undo.";
  if (kind !== "answers") return "The last change to the categories was undone.";
  return texts === 1 ? "The answer was taken back." : `${counted(texts, "answer")} were taken back.`;
}

/**
 * Takes back the project's last change. If another tab made it, the user is asked first.
 * @param {(undone: Undone) => unknown} onUndone
 * @param {number} [confirmed]
 */
export async function undoThen(onUndone, confirmed) {
  /** @type {Undone} */
  const undone = await save("undo", { confirmed });
  if (!undone.to_confirm) return void (await onUndone(undone));
  const words = "The last change was made in another tab, or before this page was loaded again.";
  openDialog("Undo a change from another tab?", [element("p", {}, words)], {
    name: "Undo it",
    run: () => undoThen(onUndone, undone.to_confirm),
  });
}

export function undo() {
  undoThen((undone) => {
    toast(undoneWords(undone));
    changes.dispatchEvent(new Event("undo"));
  }).catch(toastError);
}

/** @param {Child | Child[]} content What was just done. */
export function toastWithUndo(content) {
  toast(content, "", button("Undo", undo));
}
