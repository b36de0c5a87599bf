// What the server answers. See apps/server/schemas.py.

/** @typedef {string | number | boolean} Label */
/** @typedef {{label: Label, probability: number}} Likelihood */

/**
 * @typedef {object} ModelInfo
 * @property {string} model
 * @property {string} method
 * @property {Label[]} labels
 * @property {boolean} multilabel
 * @property {number | null} threshold
 * @property {unknown[]} recall
 * @property {number} most_request_bytes
 */

/**
 * @typedef {object} Highlighted
 * @property {string} html
 * @property {string} model
 * @property {Likelihood[]} top
 * @property {Label[]} predicted
 * @property {"exact" | "attention" | "occlusion" | "blend"} kind
 * @property {Likelihood} explained
 * @property {Label | null} rival
 * @property {number} score
 * @property {number} base
 * @property {string | null} why_unsure
 */

export {};
