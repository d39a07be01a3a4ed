// Builds and updates elements. A string only ever becomes a text node, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {() => Promise<unknown>} Task */

/** What each button does. @type {WeakMap<EventTarget, Task>} */
export const tasks = new WeakMap();

/** @param {Child[]} children */
const present = (children) =>
  children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));

/** An element, from a tag with classes such as `"p.hint"`. @param {string} kind @param {Child[]} children */
export function h(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

/** @param {string} title @param {HTMLElement} element */
export const titled = (title, element) => Object.assign(element, { title });

/** @param {string} label @param {string} help @param {Task} task @param {string} [kind] */
export function button(label, help, task, kind = "button") {
  const element = titled(help, h(kind, label));
  tasks.set(element, task);
  return element;
}

/** @param {number} count @param {string} noun */
export const plural = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** Makes these the content of the element `id`. @param {string} id @param {Child[]} children */
export const show = (id, children) => patch(byId(id), present(children));

/**
 * Changes only what differs, so that focus, selections and half-made clicks survive an update.
 * @param {Element} parent @param {Node[]} wanted
 */
function patch(parent, wanted) {
  const existing = [...parent.childNodes];
  existing.slice(wanted.length).forEach((node) => node.remove());
  wanted.forEach((next, index) => {
    const node = existing[index];
    if (!node) {
      parent.append(next);
    } else if (
      node instanceof Element &&
      next instanceof Element &&
      node.tagName === next.tagName
    ) {
      adopt(node, next);
    } else if (!node.isEqualNode(next)) {
      node.replaceWith(next);
    }
  });
}

/** @param {Element} element @param {Element} next */
function adopt(element, next) {
  for (const name of ["class", "title", "value"]) {
    const value = next.getAttribute(name);
    if (value === null) element.removeAttribute(name);
    else if (value !== element.getAttribute(name)) element.setAttribute(name, value);
  }
  const task = tasks.get(next);
  if (task) tasks.set(element, task);
  else tasks.delete(element);
  patch(element, [...next.childNodes]);
}

/** Gives a select its options, and keeps the choice. @param {string} id @param {string[][]} options */
export function offer(id, options) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  const chosen = select.value;
  show(
    id,
    options.map(([value, label = value]) => new Option(label, value)),
  );
  if (select.value !== chosen && options.some(([value]) => value === chosen)) select.value = chosen;
}

/**
 * A table of the first `limit` items, which says how many it leaves out.
 * @template T
 * @param {string[]} headings @param {T[]} items @param {(item: T) => Child[]} cells
 * @param {{empty: string, limit?: number}} options
 */
export function table(headings, items, cells, { empty, limit = 200 }) {
  if (items.length === 0) return [h("p.hint", empty)];
  const rows = items
    .slice(0, limit)
    .map((item) => h("tr", ...cells(item).map((cell) => h("td", cell))));
  const head = h("thead", h("tr", ...headings.map((heading) => h("th", heading))));
  return [h("table", head, h("tbody", ...rows)), more(items.length - limit)];
}

/** @param {number} count */
export const more = (count) =>
  count > 0 && h("p.hint.more", `and ${count.toLocaleString("en")} more`);
