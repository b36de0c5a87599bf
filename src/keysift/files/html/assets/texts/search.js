// What a search finds: whole words, whatever their case, accents, curly marks and line breaks.

// These scripts put no spaces between words, so a run of their characters is found anywhere.
const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"];
const UNSPACED = `[ー${UNSPACED_SCRIPTS.map((name) => `\\p{sc=${name}}`).join("")}]`;
const LETTER = `(?:(?!${UNSPACED})[\\p{L}\\p{N}\\p{M}])`;
const [IS_UNSPACED, IS_LETTER] = [UNSPACED, LETTER].map((pattern) => new RegExp(pattern, "u"));

// Accents, Hebrew and Arabic vowel marks, and characters that are not seen.
const IGNORED = /[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u0640\u00ad\u200b-\u200f\ufe0f\ufeff]/g;
/** @type {Record<string, string>} Letters that Unicode does not take apart. */
const PLAIN_LETTERS = { ß: "ss", ς: "σ", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe" };

/** @param {string} text */
export function plainForm(text) {
  return text
    .replace(/[‘’‚‛ʼ´`]/g, "'")
    .replace(/[“”„‟«»「」]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .normalize("NFKD")
    .toLowerCase()
    .replace(IGNORED, "")
    .replace(/[ßςøłđıæœ]/g, (letter) => PLAIN_LETTERS[letter])
    .normalize("NFC");
}

/** @param {string} term A word or a phrase, in its plain form. */
function patternOf(term) {
  const hasWord = /[\p{L}\p{N}]/u.test(term);
  const characters = [...term.replace(/(?<=[\p{L}\p{N}*])[\s-]+(?=[\p{L}\p{N}*])|\s+/gu, " ")];
  const parts = characters.map((character, place) => {
    if (character === " ") return "[\\s-]+";
    if (character === "*" && hasWord) return characters[place - 1] === "*" ? "" : `${LETTER}*`;
    const literal = character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
    return place && IS_UNSPACED.test(character) ? `\\s*${literal}` : literal;
  });
  const isWord = (character = "") => IS_LETTER.test(character) || (character === "*" && hasWord);
  // "can" is not in "can't", nor "5" in "3.5"; but "dog" is in "dog's".
  const before = isWord(characters[0]) ? `(?<!${LETTER})(?!(?<=\\d[.,])\\d)` : "";
  const after = isWord(characters.at(-1)) ? `(?!${LETTER}|'t(?!${LETTER})|(?<=\\d)[.,]\\d)` : "";
  return new RegExp(before + parts.join("") + after, "gu");
}

/**
 * A pattern for each word, and for each phrase in double quotes. They match plain forms.
 * @param {string} query
 */
export function patternsOf(query) {
  return [...plainForm(query).matchAll(/"([^"]*)"?|[^\s"]+/g)]
    .map(([word, phrase]) => phrase?.trim() ?? (word.replace(/^['(]+|[.,;:!?')。]+$/g, "") || word))
    .filter(Boolean)
    .map(patternOf);
}

/**
 * Where the patterns match in a text as it is written.
 * @param {string} text
 * @param {RegExp[]} patterns
 * @returns {[start: number, end: number][]} In order, and without overlap.
 */
export function hitsIn(text, patterns) {
  let plain = "";
  /** @type {[number, number][]} The character behind each place of `plain`. */
  const origins = [];
  for (const { 0: character, index } of text.matchAll(/\P{M}\p{M}*/gu)) {
    plain += plainForm(character);
    while (origins.length < plain.length) origins.push([index, index + character.length]);
  }
  const found = patterns.flatMap((pattern) => [...plain.matchAll(pattern)]);
  /** @type {[number, number][]} */
  const hits = [];
  for (const { 0: words, index } of found.sort((one, other) => one.index - other.index)) {
    const [start, end] = [origins[index][0], origins[index + words.length - 1][1]];
    const last = hits.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else hits.push([start, end]);
  }
  return hits;
}
