// The link to the server: the token, the latest state, and whether it answers.

import { noAnswer, request, RequestError } from "../shared/requests.js";
import { recall, remember } from "./browser_storage.js";

/** @import {State} from "./types.js" */

const POLL_MS = 700;
const TAB = crypto.randomUUID(); // so that the server knows whose change an undo would take back
export const PATIENCE_SECONDS = 8;

/** Fires "state" and "connection". */
export const changes = new EventTarget();

/** @type {State | null} */
export let state = null;

/** @typedef {"up" | "lost" | "locked"} Connection */

/** @type {Connection} */
export let connection = "up";

/** For the screens that are only shown while a project is open. */
export function project() {
  if (!state?.project) throw new Error("No project is open.");
  return state.project;
}

/** Takes the token out of the address, where it would be bookmarked or passed on. */
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [token, ticket] = [given.get("token"), given.get("ticket")];
  if (!token && !ticket) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (token) return remember("token", token);
  const reply = await request("/api/ticket", { body: { ticket } }).catch(() => null);
  if (reply) remember("token", (await reply.json()).token);
}

/** @param {Connection} next */
function setConnection(next) {
  if (next === connection) return;
  connection = next;
  changes.dispatchEvent(new Event("connection"));
}

/** @param {State} next */
function setState(next) {
  const isStale = state?.run === next.run && state.serial > next.serial;
  if (isStale) return;
  const isChanged = JSON.stringify({ ...state, serial: 0 }) !== JSON.stringify({ ...next, serial: 0 });
  state = next;
  if (isChanged) changes.dispatchEvent(new Event("state"));
}

/**
 * The token is looked up each time: after a restart, the newly opened tab stores one that all tabs use.
 * @param {string} route
 * @param {object} body
 * @param {number} [seconds]
 */
export async function send(route, body = {}, seconds) {
  try {
    const response = await request(`/api/${route}`, {
      body: { tab: TAB, ...body },
      token: recall("token"),
      seconds,
    });
    setConnection("up");
    return response;
  } catch (error) {
    const status = error instanceof RequestError ? error.status : 0;
    setConnection(status === 0 ? "lost" : status === 401 ? "locked" : "up");
    throw status === 401 ? new RequestError("keysift was started anew. Open its new link.", status) : error;
  }
}

/**
 * @param {string} route
 * @param {object} body
 * @param {number} [seconds]
 * @returns {Promise<any>}
 */
export async function call(route, body = {}, seconds) {
  const reply = await (await send(route, body, seconds)).json().catch(noAnswer);
  if (reply.state) setState(reply.state);
  return reply;
}

export async function keepPolling() {
  // A failure has set `connection`, which the frame shows.
  if (!document.hidden || !state) await call("state", {}, PATIENCE_SECONDS).catch(() => {});
  setTimeout(keepPolling, state?.phase === "open" ? POLL_MS : POLL_MS / 4);
}
