// Calls to keysift's server, with failures as errors that can be shown.

export class RequestError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server did not answer.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * A GET, or a POST if there is a body: of a file's bytes as they are, or else of JSON.
 * @param {string} path
 * @param {{body?: unknown, token?: string | null, seconds?: number}} options
 */
export async function request(path, { body, token, seconds } = {}) {
  const response = await fetch(path, {
    method: body === undefined ? "GET" : "POST",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body instanceof ArrayBuffer ? body : JSON.stringify(body),
    signal: seconds ? AbortSignal.timeout(1000 * seconds) : null,
  }).catch(noAnswer);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new RequestError(
    problem.detail ?? `keysift answered with error ${response.status}.`,
    response.status,
  );
}

/** @returns {never} */
export function noAnswer() {
  throw new RequestError("keysift does not answer.", 0);
}

/**
 * Hands a response to the browser as a file.
 * @param {Response} response
 * @returns {Promise<string>} The file's name.
 */
export async function download(response) {
  const name = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "");
  const href = URL.createObjectURL(await response.blob().catch(noAnswer));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return name;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
