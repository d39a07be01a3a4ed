// The lists: tablets, logs, transactions, links, znodes and events. Each is cut to a length that stays quick.

import { act } from "./api.js";
import { button, h, keyed, more, plural, table, titled } from "./dom.js";

/** @import { EventRecord, Status, Tablet, Tree } from "./api.js" */

const MAX_EVENTS = 200;
const MAX_INDENT = 12;

/**
 * Case does not count. A filter that ends in a node's name, such as `tserver-1`, does not match `tserver-10`.
 * @param {string} filter @returns {(text: string) => boolean}
 */
function matcher(filter) {
  const wanted = filter.toLowerCase();
  if (!/-\d+$/.test(wanted)) return (text) => text.toLowerCase().includes(wanted);
  return (text) =>
    text
      .toLowerCase()
      .split(wanted)
      .slice(1)
      .some((rest) => !/^\d/.test(rest));
}

/** @param {Status} status @param {string} filter */
export function tabletList(status, filter) {
  const isWanted = matcher(filter);
  const matches = status.tablets.filter(({ tablet, server }) =>
    isWanted(`${tablet.name} ${server}`),
  );
  const disabled = new Set(
    status.tables.filter((table) => !table.is_enabled).map((table) => table.name),
  );
  const cells = (/** @type {Tablet} */ tablet) => [
    tablet.table,
    h("code", tablet.tablet.name.slice(tablet.table.length)),
    tablet.server ?? h("span.badge.paused", disabled.has(tablet.table) ? "disabled" : "unhosted"),
    String(tablet.files),
    tablet.logs.length > 0
      ? titled(tablet.logs.join("\n"), h("span.badge.paused", plural(tablet.logs.length, "log")))
      : "–",
  ];
  const empty =
    status.tablets.length > 0 ? "No tablet matches." : "The metadata cannot be read now.";
  return table(["Table", "Rows", "Server", "Files", "To replay"], matches, cells, {
    key: ({ tablet }) => tablet.id,
    empty,
  });
}

/** @param {{is_leased: boolean}} log */
export function leaseOf(log) {
  if (log.is_leased) return h("span.badge.running", "held");
  return titled("Closed by its writer, or recovered", h("span.badge.zombie", "not held"));
}

/** @param {Status} status */
export function logList({ logs }) {
  return table(
    ["Log", "Size", "Lease"],
    logs,
    (log) => [h("code", log.path), plural(log.size, "byte"), leaseOf(log)],
    {
      key: (log) => log.path,
      empty: "None. A server starts a log with its first write.",
    },
  );
}

/** @param {Status} status */
export function transactionList({ transactions }) {
  return table(
    ["Id", "Operation", "Step"],
    transactions,
    ({ id, operation, step, is_undoing }) => [
      String(id),
      operation,
      is_undoing ? `undoing ${step}` : step,
    ],
    { key: ({ id }) => id, empty: "None is under way." },
  );
}

/** @param {Status} status */
export function linkList({ links }) {
  return table(
    ["From", "To", "Messages", ""],
    links,
    ({ from, to, delay_ms }) => [
      from,
      to,
      delay_ms === null ? "are lost" : `take ${delay_ms} ms`,
      button("Heal", "Mend both directions", () => act({ apply: { heal: [from, to] } })),
    ],
    { key: ({ from, to }) => `${from} ${to}`, empty: "All links are sound." },
  );
}

/** A node whose parent is not listed shows its whole path. @param {Tree} tree */
export function znodeList({ znodes, total }) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  const rows = znodes.map(({ path, data, is_ephemeral }) => {
    const slash = path.lastIndexOf("/");
    const depth = (depths.get(path.slice(0, slash) || "/") ?? -1) + 1;
    depths.set(path, depth);
    const name = titled(path, h("code", depth > 0 ? path.slice(slash + 1) : path));
    const indent = h("code.indent", "│ ".repeat(Math.min(depth, MAX_INDENT)));
    const line = [indent, name, is_ephemeral && h("span.badge.running", "ephemeral")];
    return keyed(
      path,
      data
        ? h("details.znode", h("summary", ...line, h("code.data", data)), h("pre", data))
        : h("div.znode", ...line),
    );
  });
  return total > 0 ? [...rows, more(total - znodes.length)] : [h("p.hint", "No path matches.")];
}

/** @param {string} kind */
function toneOf(kind) {
  if (/Failed|Refused|Lost|Stopped|Expired/.test(kind)) return "dead";
  if (/Hooked|Paused|Intercepted|Breakpoint|Withheld/.test(kind)) return "paused";
  if (kind === "LogClosed") return "zombie";
  return /Loaded|Acquired|^Started|Resumed/.test(kind) ? "running" : "plain";
}

/** @param {EventRecord[]} events @param {string} filter */
export function timeline(events, filter) {
  const isWanted = matcher(filter);
  const matches = events.filter((event) => isWanted(`${event.node} ${event.kind} ${event.detail}`));
  const rows = matches
    .slice(-MAX_EVENTS)
    .reverse()
    .map((event) => {
      const head = [
        h("time", `${event.at.toFixed(3)} s`),
        h("span", event.node),
        h("strong", event.kind),
      ];
      return keyed(
        event.index,
        h(`div.event.${toneOf(event.kind)}`, ...head, h("code", event.detail)),
      );
    });
  return rows.length > 0
    ? [...rows, more(matches.length - MAX_EVENTS)]
    : [h("p.hint", "No event matches.")];
}
