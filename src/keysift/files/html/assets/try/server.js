// The link to the server: the token, whether it answers, and which model it serves.

import { request, RequestError } from "../shared/requests.js";

/** @import {Label, ModelInfo} from "./types.js" */

const POLL_MS = 1500;
const PATIENCE_SECONDS = 4; // a suspended server takes a request and never answers

export const server = {
  /** @type {"opening" | "up" | "lost" | "locked"} */
  connection: "opening",
  /** @type {ModelInfo | null} */
  info: null,
  token: "",
};

/** Fires "connection", and "model" when the first or another model is served. */
export const changes = new EventTarget();

let checks = 0;

/** Asks who is there. Of checks that overlap, the last to begin counts. */
export async function check() {
  const turn = ++checks;
  /** @type {(path: string, seconds: number) => Promise<ModelInfo>} */
  const get = async (path, seconds) => (await request(path, { token: server.token, seconds })).json();
  let { connection, info } = server;
  try {
    const { model } = await get("model", PATIENCE_SECONDS);
    if (model !== info?.model) info = await get("info", 10 * PATIENCE_SECONDS);
    connection = "up";
  } catch (error) {
    connection = error instanceof RequestError && error.status === 401 ? "locked" : "lost";
  }
  if (turn !== checks) return;
  const before = { ...server };
  Object.assign(server, { connection, info });
  if (info !== before.info) changes.dispatchEvent(new CustomEvent("model", { detail: before.info }));
  if (connection !== before.connection) changes.dispatchEvent(new Event("connection"));
}

export async function keepChecking() {
  if (!document.hidden || !server.info) await check();
  setTimeout(keepChecking, POLL_MS);
}

/**
 * A failure may mean that the server has gone or has another model, so that is found out first.
 * @param {string} path
 * @param {unknown} body
 */
export async function post(path, body) {
  try {
    return await request(path, { body, token: server.token });
  } catch (error) {
    await check();
    throw error;
  }
}

/**
 * Labels may be numbers, which a list's values are not.
 * @param {string} name
 * @returns {Label | undefined}
 */
export function labelNamed(name) {
  return server.info?.labels.find((label) => String(label) === name);
}
