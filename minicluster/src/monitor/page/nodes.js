// A card for each node: its condition, its tablets, and the faults that it is in a state for.

import { act, conditionOf, hostsOf, isTabletServer } from "./api.js";
import { button, h, more, plural, titled } from "./dom.js";

/** @import { NodeStatus, Status } from "./api.js" */

/** With more tablets than this, a server shows them as squares. */
const MAX_NAMED = 12;
const MAX_DRAWN = 1000;

/** @param {Status} status */
export function nodeCards(status) {
  const hosts = hostsOf(status);
  const servers = status.nodes.filter(isTabletServer);
  const others = status.nodes.filter((node) => !isTabletServer(node));
  const card = (/** @type {NodeStatus} */ node) => {
    const condition = conditionOf(node);
    return h(
      `article.node.${condition}`,
      h("h3", node.id, h(`span.badge.${condition}`, condition)),
      h("p.hint", facts(node).filter(Boolean).join(" · ")),
      h("div.tablets", ...tablets(node, hosts)),
      h("div.buttons", ...faults(node)),
    );
  };
  return [servers, others].map((nodes) => h("div.cards", ...nodes.map(card)));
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
    isTabletServer(node) && node.state === "running" && plural(node.serving.length, "tablet"),
    node.id.includes("server") && plural(node.open_scanners, "scanner"),
    node.is_halt_suppressed && !node.is_zombie && "will not halt",
    life,
  ];
}

/**
 * What the server says it serves, and what the metadata says it does. Disagreements come first.
 * @param {NodeStatus} node @param {Map<string, string | null>} hosts
 */
function tablets(node, hosts) {
  const serving = new Set(node.serving);
  const isStale = (/** @type {string} */ name) =>
    node.is_zombie || (hosts.has(name) && hosts.get(name) !== node.id);
  const silent = [...hosts].filter(([name, host]) => host === node.id && !serving.has(name));
  const all = [
    ...node.serving
      .filter(isStale)
      .map((name) => [name, "stale", "it only believes that it has this"]),
    ...silent.map(([name]) => [name, "silent", "assigned here, but not served"]),
    ...node.serving.filter((name) => !isStale(name)).map((name) => [name, "served", "served"]),
  ];
  const isNamed = all.length <= MAX_NAMED;
  const drawn = all
    .slice(0, MAX_DRAWN)
    .map(([name, kind, meaning]) =>
      titled(`${name}: ${meaning}`, h(`span.tablet.${kind}`, isNamed && name)),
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
    node.state === "paused"
      ? fault("Resume", "resume", "Like SIGCONT")
      : fault("Pause", "pause", "Like SIGSTOP. Its session times out if this lasts"),
    fault("Kill", "kill", "Like SIGKILL"),
    !node.is_zombie &&
      !isGateway(node) &&
      fault("Expire", "expire_session", "Expire its ZooKeeper session"),
    restart,
  ];
}
