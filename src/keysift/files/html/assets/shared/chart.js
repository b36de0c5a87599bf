// A line chart, with a band for its interval.

import { svgElement } from "./elements.js";
import { number } from "./phrasing.js";

/** @typedef {{x: number, y: number, low?: number, high?: number}} Point */

const [WIDTH, HEIGHT] = [900, 240];
const MARGIN = { left: 44, right: 20, top: 12, bottom: 44 };

/**
 * Round values from 0 to `most` or just past it.
 * @param {number} most
 */
function ticksTo(most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(most / 5)));
  const step = unit * ([1, 2, 5].find((factor) => 5 * factor * unit >= most) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, place) => place * step);
}

/**
 * @param {Point[]} points At least one, from left to right.
 * @param {{description: string, xName: string, yUnit?: string, yMost?: number}} options
 */
export function lineChart(points, { description, xName, yUnit = "", yMost }) {
  const last = points[points.length - 1];
  const xTicks = ticksTo(last.x);
  const yTicks = ticksTo(yMost ?? Math.max(...points.map((point) => point.high ?? point.y)));
  const [right, bottom] = [WIDTH - MARGIN.right, HEIGHT - MARGIN.bottom];
  /** @param {number} value */
  const xOf = (value) => MARGIN.left + ((right - MARGIN.left) * value) / Math.max(...xTicks);
  /** @param {number} value */
  const yOf = (value) => bottom - ((bottom - MARGIN.top) * value) / Math.max(...yTicks);
  /** @param {"y" | "low" | "high"} edge */
  const along = (edge) => points.map((point) => `${xOf(point.x)},${yOf(point[edge] ?? point.y)}`);
  /** @type {(x: number, y: number, anchor: string, words: string) => SVGElement} */
  const text = (x, y, anchor, words) => svgElement("text", { x, y, "text-anchor": anchor }, words);

  return svgElement(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description },
    yTicks.map((tick) =>
      svgElement("path", { class: "gridline", d: `M${MARGIN.left} ${yOf(tick)}H${right}` }),
    ),
    yTicks.map((tick) => text(MARGIN.left - 8, yOf(tick) + 4, "end", number(tick) + yUnit)),
    xTicks.map((tick) => text(xOf(tick), bottom + 18, "middle", number(tick))),
    text((MARGIN.left + right) / 2, HEIGHT - 4, "middle", xName),
    svgElement("polygon", { class: "band", points: [...along("low"), ...along("high").reverse()].join(" ") }),
    svgElement("polyline", { class: "line", points: along("y").join(" ") }),
    svgElement("circle", { class: "point", cx: xOf(last.x), cy: yOf(last.y), r: 4 }),
  );
}
