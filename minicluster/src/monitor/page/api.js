// The monitor's API, with the types of `api.rs` and `cluster/status.rs`.

/**
 * @typedef {object} NodeStatus
 * @property {string} id
 * @property {number} incarnation
 * @property {string} state
 * @property {boolean} has_lock
 * @property {boolean} is_zombie
 * @property {boolean} is_halt_suppressed
 * @property {number} open_scanners
 * @property {string[]} serving
 *
 * @typedef {object} Status
 * @property {string} run
 * @property {NodeStatus[]} nodes
 * @property {{id: number, name: string, is_enabled: boolean}[]} tables
 * @property {Tablet[]} tablets Empty if the metadata cannot be read.
 * @property {{id: number, operation: string, step: string, is_undoing: boolean}[]} transactions
 * @property {{path: string, size: number, is_leased: boolean}[]} logs
 * @property {{from: string, to: string, delay_ms: number | null}[]} links
 * @property {number} next_event
 * @property {string[]} problems
 *
 * @typedef {{table: string, rows: string, server: string | null, files: number, logs: string[]}} Tablet
 * @typedef {{index: number, at: number, node: string, kind: string, detail: string}} EventRecord
 * @typedef {{total: number, znodes: {path: string, data: string, is_ephemeral: boolean}[]}} Tree
 * @typedef {{table: string, row: string, family: string, qualifier: string, server: string | null}} Place
 */

/** Longer than the cluster takes over any request. */
const PATIENCE_MS = 15_000;

/** The cluster answered, and said no. */
export class Refusal extends Error {}

/** @param {string} path @param {RequestInit} [options] */
async function request(path, options) {
  const response = await fetch(`api/${path}`, {
    ...options,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

/** @returns {Promise<Status>} */
export const readStatus = () => request("status");

/** Waits a second for one. @param {number} from @returns {Promise<EventRecord[]>} */
export const readEvents = (from) => request(`events?from=${from}`);

/** @param {string} containing @returns {Promise<Tree>} */
export const readTree = (containing) => request(`znodes?${new URLSearchParams({ containing })}`);

/** @param {string | object} action @returns {Promise<string | null>} */
export function act(action) {
  const headers = { "Content-Type": "application/json" };
  return request("act", { method: "POST", headers, body: JSON.stringify(action) });
}

/** What to tell the user about a failed request. @param {unknown} error */
export const explain = (error) =>
  error instanceof Refusal ? error.message : "the cluster does not answer";

/** A tablet as servers name it. @param {Tablet} tablet */
export const nameOf = (tablet) => tablet.table + tablet.rows;

/** The server of each tablet, according to the metadata. @param {Status} status */
export const hostsOf = (status) =>
  new Map(status.tablets.map((tablet) => [nameOf(tablet), tablet.server]));

/** @param {NodeStatus} node */
export const isTabletServer = (node) => node.id.startsWith("tserver");

/** @param {NodeStatus} node */
export function conditionOf(node) {
  if (node.state === "running") return node.is_zombie ? "zombie" : "running";
  return node.state === "paused" ? "paused" : "dead";
}

/** An event's detail, with its table's name for the id. @param {EventRecord} event @param {Status} status */
export function detailOf(event, status) {
  return event.detail.replace(/^tablet: #(\d+)/, (all, id) => {
    const table = status.tables.find((table) => table.id === Number(id));
    return table ? `tablet: ${table.name}` : all;
  });
}
