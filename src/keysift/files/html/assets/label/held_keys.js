// Keys that are pressed while a text that the user knows is on its way back, as in a quick "undo, then 2".

import { toast } from "./messages.js";

const LONGEST_HOLD_MS = 1500; // after that, the user may have lost track of what the keys will do

export function refuseKey() {
  toast("That came before the next text was shown, so it was not used.", "warning");
}

export class HeldKeys {
  /** @type {(() => unknown)[] | null} */
  #waiting = null;

  /** @param {() => unknown} action It runs at once, unless keys are being held. */
  run(action) {
    if (this.#waiting) this.#waiting.push(action);
    else action();
  }

  /** @param {() => Promise<boolean>} work Tells whether the known text is now shown. */
  async during(work) {
    if (this.#waiting) return void (await work());
    /** @type {(() => unknown)[]} */
    const waiting = (this.#waiting = []);
    const release = (/** @type {boolean} */ areUsed) => {
      if (this.#waiting !== waiting) return;
      this.#waiting = null;
      if (areUsed) waiting.forEach((action) => this.run(action));
      else if (waiting.length) refuseKey();
    };
    setTimeout(release, LONGEST_HOLD_MS, false);
    release(await work());
  }
}
