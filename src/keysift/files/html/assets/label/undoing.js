// Undo, for every screen.

import { button } from "../shared/components.js";
import { counted } from "../shared/phrasing.js";
import { toast, toastError } from "./messages.js";
import { save } from "./saving.js";
import { changes } from "./server.js";

/** @import {Child} from "../shared/elements.js" */
/** @import {Card} from "./types.js" */
/** @typedef {{kind: string | null, texts: number, card: Card | null}} Undone */

/** @param {Undone} undone */
export function undoneWords({ kind, texts }) {
  if (kind === null) return "There is nothing to undo.";
  if (kind !== "answers") return "The last change to the categories was undone.";
  return texts === 1 ? "The answer was taken back." : `${counted(texts, "answer")} were taken back.`;
}

export async function undo() {
  try {
    toast(undoneWords(await save("undo")));
    changes.dispatchEvent(new Event("undo"));
  } catch (error) {
    toastError(error);
  }
}

/** @param {Child | Child[]} content What was just done. */
export function toastWithUndo(content) {
  toast(content, "", button("Undo", undo));
}
