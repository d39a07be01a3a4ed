// Tells what becomes of a zombie. A step is ticked off only by an event or an answer from the cluster.

import { act, conditionOf, detailOf, explain, hostsOf, isTabletServer } from "./api.js";
import { button, h, plural, table } from "./dom.js";
import { leaseOf } from "./panels.js";
import { SAMPLE, addSample, cityOf, sampleRowOn } from "./sample.js";

/** @import { EventRecord, NodeStatus, Status } from "./api.js" */
/** @import { Child } from "./dom.js" */

/** What the reads of each zombie found. @type {Map<string, string>} */
const readings = new Map();

/** @param {Status} status @param {EventRecord[]} events */
export function stories(status, events) {
  const zombies = status.nodes.filter(
    (node) => isTabletServer(node) && conditionOf(node) === "zombie",
  );
  return zombies.length > 0
    ? zombies.map((zombie) => story(zombie, status, events))
    : [invitation(status)];
}

/** @param {Status} status */
function invitation(status) {
  const hasSample = status.tables.some((table) => table.name === SAMPLE);
  const text = hasSample
    ? "Now click “Make zombie” on a tablet server. It loses its lock, and runs on as if nothing had happened."
    : "Can a server that is taken for dead still lose your write? Add some data, and then make a zombie.";
  const add = button(
    "Add sample data",
    `Write six rows to the table “${SAMPLE}”`,
    addSample,
    "button.primary",
  );
  return h("aside.invitation", h("p", text), !hasSample && add);
}

/** @param {NodeStatus} zombie @param {Status} status @param {EventRecord[]} all */
function story(zombie, status, all) {
  const life = `${zombie.id}.${zombie.incarnation}`;
  const events = all.slice(
    all.findLastIndex((event) => event.node === zombie.id && event.kind === "Started") + 1,
  );
  const lost = events.findIndex(
    (event) => event.kind === "ServerLost" && event.detail === `server: ${zombie.id}`,
  );
  const closed = events.filter(
    (event) => event.kind === "LogClosed" && event.detail.includes(`/${life}/`),
  );
  const logs = status.logs.filter((log) => log.path.includes(`/${life}/`));
  const loads = lost < 0 ? [] : loadsOf(zombie, status, events.slice(lost));
  const replayed = loads.reduce((sum, count) => sum + count, 0);
  const refused = events
    .slice(Math.max(lost, 0))
    .find((event) => event.node === zombie.id && event.kind === "WriteRefused");
  const [row, key] = [sampleRowOn(zombie), `${status.run} ${life}`];

  const steps = h(
    "ol.steps",
    step("It loses its lock", "It should halt, but runs on.", ""),
    step(
      "The manager takes it for dead",
      lost >= 0 && `${events[lost].node} saw the lock go.`,
      "No manager has seen the lock go.",
    ),
    step(
      "Its log is fenced",
      closed.length > 0
        ? `The manager closed ${plural(closed.length, "log")}, to keep it from appending.`
        : lost >= 0 && logs.length === 0 && "It has no log, and cannot start one without its lock.",
      "The manager has yet to recover the lease.",
    ),
    step(
      "Other servers replay the log",
      loads.length > 0 &&
        `They loaded ${loads.length} of its ${plural(zombie.serving.length, "tablet")}, and replayed ${plural(replayed, "record")}.`,
      zombie.serving.length > 0 ? "That needs a live tablet server." : "It had no tablets.",
    ),
    step(
      "It cannot acknowledge a write",
      refused?.detail.replace(/^.*?, error: \w+: /, "Refused: "),
      "It has refused none yet.",
      row &&
        button(
          "Write to the zombie",
          `Send ${row} = Atlantis to it alone`,
          () => write(zombie.id, row),
          "button.zombie",
        ),
    ),
    step(
      "It can serve a stale read",
      readings.get(key),
      row
        ? "Nothing fences a read."
        : "It has no sample data. Ask it about a cell of your own, below.",
      row &&
        button(
          "Update, and read both",
          `Change ${row} on its new server`,
          () => compare(key, zombie.id, row),
          "button.zombie",
        ),
    ),
  );
  return h(
    "section.story",
    h("h2", `${zombie.id} is a zombie`),
    h("div.halves", steps, h("div.column", ...beliefs(zombie, status), ...leases(logs))),
  );
}

/** @param {string} title @param {string | false | undefined} outcome @param {string} otherwise @param {Child} [action] */
function step(title, outcome, otherwise, action) {
  return h(
    outcome ? "li.done" : "li",
    h("strong", title),
    action,
    h("p.hint", outcome || otherwise),
  );
}

/**
 * How many records each of the zombie's tablets replayed when it was first loaded elsewhere.
 * @param {NodeStatus} zombie @param {Status} status @param {EventRecord[]} events
 */
function loadsOf(zombie, status, events) {
  const waiting = new Set(zombie.serving);
  return events.flatMap((event) => {
    const load =
      event.kind === "TabletLoaded" &&
      /^tablet: (.*), replayed: (\d+)$/.exec(detailOf(event, status));
    return load && waiting.delete(load[1]) ? [Number(load[2])] : [];
  });
}

/** @param {NodeStatus} zombie @param {Status} status */
function beliefs(zombie, status) {
  const hosts = hostsOf(status);
  const truth = (/** @type {string} */ name) =>
    hosts.has(name)
      ? (hosts.get(name) ?? "no server")
      : hosts.size > 0
        ? "no such tablet"
        : "cannot be read";
  const cells = (/** @type {string} */ name) => [h("span.tablet.stale", name), truth(name)];
  return table(["It believes it serves", "The metadata says"], zombie.serving, cells, {
    empty: "It serves nothing.",
    limit: 8,
  });
}

/** @param {Status["logs"]} logs */
function leases(logs) {
  const cells = (/** @type {Status["logs"][0]} */ log) => [
    h("code", log.path.replace(/.*\//, "")),
    leaseOf(log),
  ];
  return table(["Its log", "Lease"], logs, cells, { empty: "It has no log.", limit: 3 });
}

/** The refusal shows as an event. @param {string} zombie @param {string} row */
async function write(zombie, row) {
  const acknowledged = () => `${zombie} acknowledged the write: its log is not fenced.`;
  return act({ put: [cityOf(row, zombie), "Atlantis"] }).then(acknowledged, explain);
}

/** @param {string} key @param {string} zombie @param {string} row */
async function compare(key, zombie, row) {
  const stale = await act({ get: cityOf(row, zombie) });
  await act({ put: [cityOf(row), stale === "Paris" ? "Rome" : "Paris"] });
  const [old, fresh] = await Promise.all([
    act({ get: cityOf(row, zombie) }),
    act({ get: cityOf(row) }),
  ]);
  readings.set(
    key,
    `The cluster reads ${row} = ${fresh ?? "nothing"}. The zombie reads ${old ?? "nothing"}.`,
  );
}
