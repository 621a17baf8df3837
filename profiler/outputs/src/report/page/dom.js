// Builds the page. Users' text reaches it only as text nodes and properties, never as markup.

/** @typedef {Node | string} Content */

/** @param {string} selector */
export function $(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @type {(tag: string, properties: object, ...children: Content[]) => HTMLElement} */
export const element = (tag, properties, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};

/** @type {(label: string, action: () => void) => HTMLElement} */
export const button = (label, action) => element("button", { onclick: action }, label);

/**
 * Makes a runner of long jobs, which pause where they yield so that the page stays responsive.
 * A new job ends the one before.
 */
export function jobRunner() {
  let timer = 0;
  /** @param {Iterator<void>} job */
  return function run(job) {
    clearTimeout(timer);
    const pause = performance.now() + 25;
    while (!job.next().done) {
      if (performance.now() > pause) {
        timer = setTimeout(run, 0, job);
        return;
      }
    }
  };
}
