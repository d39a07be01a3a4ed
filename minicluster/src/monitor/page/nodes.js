// A card for each node: its condition, its tablets, and the faults that it is in a state for.

import { act, conditionOf, hostsOf, isTabletServer, sinceStartOf } from "./api.js";
import { button, h, keyed, more, plural, titled } from "./dom.js";

/** @import { EventRecord, NodeStatus, Status, TabletName } from "./api.js" */

/** With more tablets than this, a server shows them as squares. */
const MAX_NAMED = 12;
const MAX_DRAWN = 1000;

/** @param {Status} status @param {EventRecord[]} events */
export function nodeCards(status, events) {
  const hosts = hostsOf(status);
  const servers = status.nodes.filter(isTabletServer);
  const others = status.nodes.filter((node) => !isTabletServer(node));
  const card = (/** @type {NodeStatus} */ node) => {
    const condition = conditionOf(node);
    return h(
      `article.node.${condition}`,
      h("h3", node.id, h(`span.badge.${condition}`, condition)),
      h("p.hint", facts(node).filter(Boolean).join(" · ")),
      h("p.reason", reasonFor(node, status, events)),
      h("div.tablets", ...tablets(node, status, hosts)),
      h("div.buttons", ...faults(node)),
    );
  };
  return [servers, others].map((nodes) =>
    h("div.cards", ...nodes.map((node) => keyed(node.id, card(node)))),
  );
}

/** The Thrift gateway has no lock and no session. @param {NodeStatus} node */
const isGateway = (node) => node.id.startsWith("thrift");

/** @param {NodeStatus} node */
function facts(node) {
  const life = node.incarnation > 1 && plural(node.incarnation - 1, "restart");
  if (conditionOf(node) === "dead") return [node.state, life];
  if (isGateway(node)) return ["serves Thrift", plural(node.open_scanners, "scanner"), life];
  const isManager = node.id.startsWith("manager");
  const [holder, waiter] = isManager ? ["active", "standby"] : ["holds its lock", "no lock"];
  return [
    node.is_zombie ? "lost its lock" : node.has_lock ? holder : waiter,
    isTabletServer(node) && node.state === "running" && plural(node.tablets.length, "tablet"),
    node.id.includes("server") && plural(node.open_scanners, "scanner"),
    node.is_halt_suppressed && !node.is_zombie && "will not halt",
    life,
  ];
}

/**
 * Why a node has halted, or what is about to happen to one that ZooKeeper does not hear from.
 * @param {NodeStatus} node @param {Status} status @param {EventRecord[]} events
 */
function reasonFor(node, status, events) {
  if (node.state === "halted") return `It halted because ${lossOfLock(node, events)}.`;
  const isCutOff = status.links.some(
    ({ from, to, delay_ms }) =>
      delay_ms === null &&
      [node.id, "everyone"].includes(from) &&
      ["zookeeper", "everyone"].includes(to),
  );
  if (node.state === "running" && !isCutOff) return null;
  const silence = `ZooKeeper does not hear from it${isCutOff ? ", since it is cut off" : ""}.`;
  if (node.session_seconds_left === null)
    return node.state === "paused" && "Its session has expired.";
  if (status.is_zookeeper_paused) return "Its session does not age while ZooKeeper is paused.";
  return `${silence} Its session expires within ${Math.ceil(node.session_seconds_left)} s.`;
}

/** @param {NodeStatus} node @param {EventRecord[]} all */
function lossOfLock(node, all) {
  const events = sinceStartOf(node, all).filter((event) => event.node === node.id);
  const hook = events.find(({ hook }) => hook === "delete lock" || hook === "expire session")?.hook;
  if (hook === "delete lock") return "its lock was deleted";
  if (hook) return "its ZooKeeper session was expired, and its lock went with it";
  return "it lost its lock, as a node does when ZooKeeper has not heard from it for the session timeout";
}

/**
 * What the server says it serves, and what the metadata says it does. Disagreements come first.
 * @param {NodeStatus} node @param {Status} status @param {Map<string, string | null>} hosts
 */
function tablets(node, status, hosts) {
  const serving = new Set(node.tablets.map(({ id }) => id));
  const isStale = (/** @type {TabletName} */ { id }) =>
    node.is_zombie || (hosts.has(id) && hosts.get(id) !== node.id);
  const assigned = status.tablets
    .filter(({ server }) => server === node.id)
    .map(({ tablet }) => tablet);
  /** @param {TabletName[]} tablets @param {string} kind @param {string} meaning */
  const as = (tablets, kind, meaning) => tablets.map((tablet) => ({ ...tablet, kind, meaning }));
  const all = [
    ...as(node.tablets.filter(isStale), "stale", "it only believes that it has this"),
    ...as(
      assigned.filter(({ id }) => !serving.has(id)),
      "silent",
      "assigned here, but not served",
    ),
    ...as(
      node.tablets.filter((tablet) => !isStale(tablet)),
      "served",
      "served",
    ),
  ];
  const isNamed = all.length <= MAX_NAMED;
  const drawn = all
    .slice(0, MAX_DRAWN)
    .map(({ id, name, kind, meaning }) =>
      keyed(id, titled(`${name}: ${meaning}`, h(`span.tablet.${kind}`, isNamed && name))),
    );
  return [...drawn, more(all.length - MAX_DRAWN)];
}

/** @param {NodeStatus} node */
function faults(node) {
  /** @param {string} label @param {string} hook @param {string} help @param {string} [kind] */
  const fault = (label, hook, help, kind) =>
    button(label, help, () => act({ apply: { [hook]: node.id } }), kind);
  const restart = fault("Restart", "restart", "Start it again, with empty memory");
  if (conditionOf(node) === "dead") return [restart];
  return [
    node.is_halt_suppressed
      ? fault("Allow halt", "allow_halt", "Have it halt if it has lost its lock")
      : node.has_lock &&
        fault(
          "Make zombie",
          "make_zombie",
          "Delete its lock, and keep it from halting",
          isTabletServer(node) ? "button.zombie" : "button",
        ),
    keyed(
      "Pause or resume",
      node.state === "paused"
        ? fault("Resume", "resume", "Like SIGCONT")
        : fault("Pause", "pause", "Like SIGSTOP. Its session times out if this lasts"),
    ),
    fault("Kill", "kill", "Like SIGKILL"),
    !node.is_zombie &&
      !isGateway(node) &&
      fault("Expire", "expire_session", "Expire its ZooKeeper session"),
    restart,
  ];
}
