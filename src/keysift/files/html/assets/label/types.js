// What the server sends: see apps/label/replies.py. Spans count code points.

/** @import {Estimate} from "../shared/components.js" */

/** @typedef {[start: number, end: number]} Span */

/**
 * @typedef {object} Category
 * @property {string} name
 * @property {string[]} keywords
 * @property {number} answers
 * @property {Estimate | null} count In rows.
 */

/**
 * @typedef {object} Project
 * @property {"one" | "several" | "find"} task
 * @property {string | null} find
 * @property {Category[]} categories
 * @property {number} rows
 * @property {number} texts
 * @property {number} answered
 * @property {Record<string, number>} answered_by
 * @property {number} skipped
 * @property {number} remaining
 * @property {number} found
 * @property {boolean} is_current Whether the guesses know every answer.
 * @property {number} round
 * @property {number} random_answers
 * @property {Estimate | null} accuracy
 * @property {LlmCheck | null} llm_check With it, the curve shows agreement with the LLM.
 * @property {{answers: number, accuracy: Estimate}[]} curve
 * @property {string | null} advice
 * @property {{is_safe: boolean, recall: number, message: string} | null} search_stop
 */

/**
 * @typedef {object} LlmCheck
 * @property {Estimate | null} agreement
 * @property {number} sampled
 * @property {Estimate | null} llm_accuracy
 * @property {number} checked
 * @property {Estimate | null} model_accuracy
 * @property {number} judged
 * @property {number[]} unchecked The texts to check next.
 */

/**
 * @typedef {object} State
 * @property {number} serial It rises with each state that a run makes.
 * @property {string} run
 * @property {string} file
 * @property {"opening" | "start" | "open"} phase
 * @property {{stage: string, share: number | null} | null} work
 * @property {string | null} problem
 * @property {string[]} notices
 * @property {Project | null} project
 */

/**
 * @typedef {object} Answer
 * @property {string[] | null} labels null for a skip.
 * @property {Span[]} quotes
 * @property {"person" | "llm" | "file"} by
 */

/**
 * @typedef {object} Card
 * @property {number} number
 * @property {string} text
 * @property {number} copies
 * @property {string[] | null} guess
 * @property {[name: string, probability: number][]} ranked
 * @property {Span | null} key_sentence
 * @property {Span[]} sentences
 * @property {Answer | null} answer
 */

/**
 * A text in a list.
 * @typedef {object} Entry
 * @property {number} number
 * @property {string[]} excerpt Every second piece is to be marked.
 * @property {Answer | null} answer
 * @property {string[] | null} guess
 * @property {boolean} [is_edited]
 */

/** @typedef {{total: number, entries: Entry[]}} Listing */

/** @typedef {{name: string, keywords: string[], share: number, examples: string[]}} Proposal */

/**
 * @typedef {object} JobChoices
 * @property {string | null} separator
 * @property {Project["task"]} task
 * @property {string | null} find
 */

/** @typedef {import("../shared/file_preview.js").FilePreview & JobChoices} Preview */

/**
 * @typedef {object} Screen
 * @property {HTMLElement} view
 * @property {() => void} [update] Called when the state has changed.
 * @property {(event: KeyboardEvent) => void} [onKey]
 */

export {};
