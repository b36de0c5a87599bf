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

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/**
 * That of most words. A browser goes by the first letter, and so turns an Arabic text that starts with "@united".
 * @param {string} text
 */
export function directionOf(text) {
  const words = text
    .slice(0, 1000)
    .split(/\s+/)
    .filter((word) => /\p{L}/u.test(word));
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length > words.length ? "rtl" : "auto";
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

const BREAK_TAG = /<br\s*\/?>/gi;

/**
 * Texts from the web often have <br /> for a line break. Any other tag stays text.
 * @param {string} text
 * @param {string} padding Fills each break up to its tag's length, so that offsets stay right.
 */
export function withLineBreaks(text, padding = "") {
  return text.replace(BREAK_TAG, (tag) => "\n".padEnd(tag.length, padding));
}

/**
 * For an excerpt, which has no room for blank lines. Its element needs the class "lines".
 * @param {string} text
 */
export function inLines(text) {
  return withLineBreaks(text).replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : space));
}
