// The monitor's API, with the types of `api.rs`, `view.rs`, `data.rs` and `cluster/status.rs`.

/**
 * @typedef {object} NodeStatus
 * @property {string} id
 * @property {number} incarnation
 * @property {string} state
 * @property {boolean} has_lock
 * @property {boolean} is_zombie
 * @property {boolean} is_halt_suppressed
 * @property {number} open_scanners
 * @property {TabletName[]} tablets Those that it believes it serves.
 * @property {number | null} session_seconds_left If ZooKeeper hears no more from it.
 *
 * @typedef {object} Status
 * @property {string} run
 * @property {NodeStatus[]} nodes
 * @property {{id: number, name: string, is_enabled: boolean}[]} tables
 * @property {Tablet[]} tablets Empty if the metadata cannot be read.
 * @property {{id: number, operation: string, step: string, is_undoing: boolean}[]} transactions
 * @property {{path: string, size: number, is_leased: boolean}[]} logs
 * @property {{from: string, to: string, delay_ms: number | null}[]} links
 * @property {Trap[]} traps
 * @property {boolean} is_zookeeper_paused
 * @property {number} next_event
 * @property {string[]} problems
 *
 * @typedef {object} EventRecord
 * @property {number} index
 * @property {number} at
 * @property {string} node
 * @property {string} kind
 * @property {string} detail
 * @property {TabletName | null} about
 * @property {string} [server]
 * @property {string} [path]
 * @property {string} [hook]
 * @property {number} [replayed]
 *
 * @typedef {{id: string, name: string}} TabletName Only the id is unique.
 * @typedef {{table: string, tablet: TabletName, server: string | null, files: number, logs: string[]}} Tablet
 * @typedef {{id: number, description: string, hits: number, is_used_up: boolean, pauses: boolean, held: string[], held_count: number}} Trap
 * @typedef {string | {base64: string}} Key
 * @typedef {{table: string, row: Key, prefix: string, authorizations: string[]}} Query
 * @typedef {{column: string, visibility: string, timestamp: string, value: string}} Cell
 * @typedef {{key: Key, name: string, cells: Cell[], has_more: boolean}} Row
 * @typedef {{rows: Row[], next: Key | null}} Page
 * @typedef {{total: number, znodes: {path: string, data: string, is_ephemeral: boolean}[]}} Tree
 * @typedef {{table: string, row: string, family: string, qualifier: string, server: string | null}} Place
 */

/** Longer than the cluster takes over any request. */
const PATIENCE_MS = 15_000;

/** The cluster answered, and said no. */
export class Refusal extends Error {}

/** A POST if there is a body. @param {string} path @param {unknown} [body] */
async function request(path, body) {
  const headers = { "Content-Type": "application/json" };
  const post = body === undefined ? {} : { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type") === headers["Content-Type"];
  throw new Refusal(isJson ? (await response.json()).message : await response.text());
}

/** @returns {Promise<Status>} */
export const readStatus = () => request("api/status");

/** Waits a second for one. @param {number} from @returns {Promise<EventRecord[]>} */
export const readEvents = (from) => request(`api/events?from=${from}`);

/** @param {string} containing @returns {Promise<Tree>} */
export const readTree = (containing) =>
  request(`api/znodes?${new URLSearchParams({ containing })}`);

/** The breakpoints and the calls that a trap can be armed for. @returns {Promise<{at: string[], call: string[]}>} */
export const readPoints = () => request("api/points");

/** @param {Query} query @returns {Promise<Page>} */
export const readPage = (query) => request("api/rows", query);

/** @param {Query} query @returns {Promise<Row | null>} */
export const readRow = (query) => request("api/row", query);

/** @param {Query} query @returns {Promise<TabletName>} */
export const findTablet = (query) => request("api/tablet", query);

/** @param {string | object} action @returns {Promise<string | null>} */
export const act = (action) => request("api/act", action);

/** @param {string} name @param {object} fields @returns {Promise<object>} */
export const command = (name, fields) => request(`v1/${name}`, fields);

/** What to tell the user about a failed request. @param {unknown} error */
export const explain = (error) =>
  error instanceof Refusal ? error.message : "the cluster does not answer";

/** The server of each tablet, by its id, according to the metadata. @param {Status} status */
export const hostsOf = (status) =>
  new Map(status.tablets.map(({ tablet, server }) => [tablet.id, server]));

/** @param {NodeStatus} node */
export const isTabletServer = (node) => node.id.startsWith("tserver");

/** @param {NodeStatus} node */
export function conditionOf(node) {
  if (node.state === "running") return node.is_zombie ? "zombie" : "running";
  return node.state === "paused" ? "paused" : "dead";
}

/** The events since the node was last started. @param {NodeStatus} node @param {EventRecord[]} events */
export const sinceStartOf = (node, events) =>
  events.slice(
    events.findLastIndex((event) => event.node === node.id && event.kind === "Started") + 1,
  );
