// Tables, in which the first column is a name that wraps.

import { colourOf, shortName } from "./data.js";
import { button, element } from "./dom.js";
import { number, percent } from "./units.js";

/** @import { Content } from "./dom.js" */

const FIRST_ROWS = 8;

/** @type {(part: number, whole: number) => HTMLElement} */
export const share = (part, whole) => {
  const filled = element("span", { style: `width: ${percent(part, whole)}` });
  return element("span", {}, percent(part, whole), element("span", { className: "bar" }, filled));
};

/** @type {(name: string, shown?: string) => HTMLElement} */
export const named = (name, shown = name) => {
  const swatch = element("span", { className: "swatch", style: `background: ${colourOf(name)}` });
  return element("span", { title: name }, swatch, shown);
};

/** Shortens those of some kernels' names that still differ afterwards. @param {{ name: string }[]} rows */
export function kernelNamer(rows) {
  const alike = Map.groupBy(new Set(rows.map((it) => it.name)), shortName);
  return (/** @type {string} */ name) => named(name, alike.get(shortName(name))?.length === 1 ? shortName(name) : name);
}

/**
 * A section with a table, or nothing if there are no rows.
 * @template Item
 * @param {{ id: string, title: string, note?: string, total?: number }} about `total` counts rows that were cut too.
 * @param {Item[]} rows
 * @param {Record<string, (row: Item) => Content>} columns The headings, and what makes their cells.
 * @returns {HTMLElement[]}
 */
export function tableSection({ id, title, note = "", total = 0 }, rows, columns) {
  if (!rows.length) return [];
  const line = (/** @type {Item} */ row) =>
    element("tr", {}, ...Object.entries(columns).map(([heading, cell]) => {
      const node = element("td", {}, element("div", {}, cell(row)));
      node.dataset.heading = heading;
      return node;
    }));
  const head = element("thead", {}, element("tr", {}, ...Object.keys(columns).map((it) => element("th", {}, it))));
  const body = element("tbody", {}, ...rows.slice(0, FIRST_ROWS).map(line));
  const section = element("section", { id }, element("h2", {}, title, " ", element("small", {}, note)), element("table", {}, head, body));
  if (rows.length > FIRST_ROWS) {
    const toggle = button(`Show ${number(rows.length - FIRST_ROWS)} more`, () => {
      const isOpen = body.children.length > FIRST_ROWS;
      body.replaceChildren(...rows.slice(0, isOpen ? FIRST_ROWS : rows.length).map(line));
      toggle.textContent = isOpen ? `Show ${number(rows.length - FIRST_ROWS)} more` : "Show fewer";
    });
    section.append(toggle);
  }
  if (total > rows.length) section.append(element("small", {}, ` ${number(total - rows.length)} others are not listed.`));
  return [section];
}
