// Sends changes in order, and again until the server has them. Each has an id, so a repeat is stored once.

import { messageOf, RequestError } from "../shared/requests.js";
import { recall, remember } from "./browser_storage.js";
import { call, changes, PATIENCE_SECONDS } from "./server.js";

/** @typedef {{route: string, body: {request_id: string}}} Change */

const RETRY_MS = 1000;
const REFUSED_WRITE = 507;
const WORTH_RETRYING = new Set([0, 401, 408, 503, REFUSED_WRITE]);

/** How many of this tab's changes the server has yet to confirm. */
export let unsaved = 0;

/** @type {string | null} Why the disk refused the change that is being sent. */
export let refusal = null;

/** @type {Promise<unknown>} */
let lastInLine = Promise.resolve();

/** @returns {Change[]} Those of all tabs, open or closed. */
function kept() {
  return recall("unsaved") ?? [];
}

/** @param {string | null} reason */
function setRefusal(reason) {
  refusal = reason;
  changes.dispatchEvent(new Event("connection"));
}

/** @param {Change} change */
async function deliver({ route, body }) {
  for (;;) {
    try {
      return await call(route, body, PATIENCE_SECONDS);
    } catch (error) {
      if (!(error instanceof RequestError && WORTH_RETRYING.has(error.status))) throw error;
      setRefusal(error.status === REFUSED_WRITE ? messageOf(error) : null);
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

/** @param {Change} change */
function enqueue(change) {
  unsaved += 1;
  const sent = lastInLine
    .then(() => deliver(change))
    .finally(() => {
      const others = kept().filter(({ body }) => body.request_id !== change.body.request_id);
      remember("unsaved", others.length ? others : null);
      unsaved -= 1;
      setRefusal(null);
    });
  lastInLine = sent.catch(() => {});
  return sent;
}

/**
 * Resolves once the change is on disk. It fails only if the server finds the change itself wrong.
 * @param {string} route
 * @param {object} body
 */
export function save(route, body = {}) {
  const change = { route, body: { ...body, request_id: crypto.randomUUID() } };
  remember("unsaved", [...kept(), change]);
  return enqueue(change);
}

/** Sends what a reloaded or closed tab left unconfirmed. */
export function saveLeftovers() {
  return Promise.all(kept().map(enqueue));
}
