// Numbers and words as the pages show them.

/** @param {number} value */
export function number(value) {
  return Math.round(value).toLocaleString("en");
}

/** @param {number} share From 0 to 1. */
export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/**
 * Without case, accents and the marks that join words, for comparing what was typed.
 * @param {string} text
 */
export function folded(text) {
  const withoutAccents = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return withoutAccents
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();
}
