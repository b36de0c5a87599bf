// The digit of each category. It stays when others are added, merged or deleted, so that fingers can learn it.

import { recall, remember } from "./browser_storage.js";
import { project } from "./server.js";

export const DIGITS = [..."1234567890"];

const MOST_WITH_OWN_KEYS = 20;

/** With so many categories that a digit would seldom help, the digits go to each text's likeliest. */
export function keysFollowGuess() {
  return project().categories.length > MOST_WITH_OWN_KEYS;
}

/** @returns {Map<string, string>} Each digit's category, which may be gone. */
function stored() {
  return new Map(recall("keys") ?? []);
}

/** @returns {Map<string, string>} The key of each category that has one. */
export function categoryKeys() {
  const { categories, task, find } = project();
  const names = categories.map(({ name }) => name);
  if (task === "find") return new Map(names.map((name) => [name, name === find ? "Y" : "N"]));
  if (keysFollowGuess()) return new Map();
  const owners = new Map([...stored()].filter(([, name]) => names.includes(name)));
  const keyless = names.filter((name) => ![...owners.values()].includes(name));
  const free = DIGITS.filter((digit) => !owners.has(digit)).slice(0, keyless.length);
  free.forEach((digit, place) => owners.set(digit, keyless[place]));
  if (free.length) remember("keys", [...owners]);
  return new Map([...owners].map(([digit, name]) => [name, digit]));
}

/** The categories in the order of their keys, as on the keyboard; then those that have none. */
export function categoriesByKey() {
  const [keys, order] = [categoryKeys(), [...DIGITS, "Y", "N", undefined]];
  const place = (/** @type {{name: string}} */ { name }) => order.indexOf(keys.get(name));
  return [...project().categories].sort((one, other) => place(one) - place(other));
}

/**
 * The digit's former owner gets the category's former digit.
 * @param {string} name
 * @param {string} digit
 */
export function giveKey(name, digit) {
  const owners = stored();
  const former = [...owners].find(([, owner]) => owner === name)?.[0];
  const displaced = owners.get(digit);
  if (former && displaced) owners.set(former, displaced);
  else if (former) owners.delete(former);
  remember("keys", [...owners.set(digit, name)]);
}
