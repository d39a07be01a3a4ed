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

/**
 * Says what an element stands for among its siblings. An update never turns it into one with another key.
 * @param {string | number} key @param {HTMLElement} element
 */
export function keyed(key, element) {
  element.dataset.key = String(key);
  return element;
}

/** @param {string} label @param {string} help @param {Task} task @param {string} [kind] */
export function button(label, help, task, kind = "button") {
  const element = keyed(label, titled(help, h(kind, label)));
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
 * Each node under its identity: its key, or else its place among the siblings of its kind that have none.
 * @template {Node} T
 * @param {T[]} nodes
 */
function byIdentity(nodes) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return new Map(
    nodes.map((node) => {
      const kind = `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key : ""}`;
      const place = counts.get(kind) ?? 0;
      counts.set(kind, place + 1);
      return [`${place} ${kind}`, node];
    }),
  );
}

/**
 * Changes only what differs, so that focus, selections and half-made clicks survive an update. If the focused
 * element goes, its parent takes the focus: a neighbouring button would take the next press of Enter too.
 * @param {Element} parent @param {Node[]} children
 */
function patch(parent, children) {
  const [existing, wanted] = [byIdentity([...parent.childNodes]), byIdentity(children)];
  const hadFocus = parent.contains(document.activeElement);
  existing.forEach((node, identity) => wanted.has(identity) || node.remove());
  let place = parent.firstChild;
  for (const [identity, next] of wanted) {
    const node = existing.get(identity);
    if (node && node === place) place = node.nextSibling;
    else parent.insertBefore(node ?? next, place);
    if (node instanceof Element && next instanceof Element) adopt(node, next);
    else if (node && node.nodeValue !== next.nodeValue) node.nodeValue = next.nodeValue;
  }
  if (hadFocus && !parent.contains(document.activeElement) && parent instanceof HTMLElement) {
    parent.tabIndex = -1;
    parent.focus({ preventScroll: true });
  }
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

/** @param {string[]} choice Its value, and its label if that differs. */
export const option = ([value, label = value]) => keyed(value, new Option(label, value));

/**
 * Gives a select its options. The chosen one stays even if it is gone, or the next click would act on another.
 * @param {string} id @param {string[][]} options
 */
export function offer(id, options) {
  const chosen = /** @type {HTMLSelectElement} */ (byId(id)).value;
  const isGone = chosen !== "" && !options.some(([value]) => value === chosen);
  show(id, [...options.map(option), isGone && option([chosen, `${chosen} (gone)`])]);
  if (chosen) /** @type {HTMLSelectElement} */ (byId(id)).value = chosen;
}

/**
 * A table of the first `limit` items, which says how many it leaves out.
 * @template T
 * @param {string[]} headings @param {T[]} items @param {(item: T) => Child[]} cells
 * @param {{key: (item: T) => string | number, empty: string, limit?: number}} options
 */
export function table(headings, items, cells, { key, empty, limit = 200 }) {
  if (items.length === 0) return [h("p.hint", empty)];
  const rows = items
    .slice(0, limit)
    .map((item) => keyed(key(item), h("tr", ...cells(item).map((cell) => h("td", cell)))));
  const head = h("thead", h("tr", ...headings.map((heading) => h("th", heading))));
  return [h("table", head, h("tbody", ...rows)), more(items.length - limit)];
}

/** @param {number} count */
export const more = (count) =>
  count > 0 && h("p.hint.more", `and ${count.toLocaleString("en")} more`);

/** @param {string} id */
export const formOf = (id) => /** @type {HTMLFormElement} */ (byId(id));

/** Reads a form's fields as they are now. @param {string} id @returns {(name: string) => string} */
export function fieldsOf(id) {
  const fields = new FormData(formOf(id));
  return (name) => String(fields.get(name) ?? "");
}

/** @param {string} id @param {(submitter: HTMLElement) => unknown} submit */
export function onSubmit(id, submit) {
  formOf(id).addEventListener("submit", (event) => {
    event.preventDefault();
    submit(event.submitter ?? formOf(id));
  });
}

/**
 * A part of the page that shows the answer to the latest question, and never that to an earlier one.
 * @param {string} id
 */
export function answersIn(id) {
  /** @type {() => Child[]} */
  let content = () => [];
  const draw = () => show(id, content());
  return {
    draw,
    /**
     * @param {Child | true} [meanwhile] With `true`, what is there stays for now.
     * @param {Promise<() => Child[]>} [answer] Says how to draw it.
     * @returns {Promise<boolean>} Whether the answer was shown.
     */
    async ask(meanwhile, answer) {
      const before = content;
      const waiting = (content = () => (meanwhile === true ? before() : [meanwhile]));
      draw();
      const answered = await answer;
      const isLatest = content === waiting;
      if (answered && isLatest) content = answered;
      draw();
      return isLatest;
    },
  };
}

const NOTICE_MS = 8000;
let noticeTimer = 0;

/** Shows a message for a while, in place of the last. @param {Child} message */
export function notify(message) {
  show("notice", [message]);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => show("notice", []), NOTICE_MS);
}
