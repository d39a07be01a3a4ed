// Tells what becomes of a zombie. A step is ticked off only by an event or an answer from the cluster.

import { act, conditionOf, hostsOf, isTabletServer, sinceStartOf } from "./api.js";
import { button, byId, h, keyed, plural, show, table } from "./dom.js";
import { leaseOf } from "./panels.js";
import { SAMPLE, addSample, cityOf, sampleRowOn } from "./sample.js";

/** @import { EventRecord, NodeStatus, Status, TabletName } from "./api.js" */
/** @import { Child } from "./dom.js" */

/** What the reads of each zombie found. @type {Map<string, {text: string, is_stale: boolean}>} */
const readings = new Map();
/** The zombies that have acknowledged a write. @type {Set<string>} */
const unfenced = new Set();

/** A story that is new comes into view. @param {Status} status @param {EventRecord[]} events */
export function drawStories(status, events) {
  const zombies = status.nodes.filter(
    (node) => isTabletServer(node) && conditionOf(node) === "zombie",
  );
  const before = [...byId("story").children];
  const stories = zombies.map((zombie) => keyed(zombie.id, story(zombie, status, events)));
  show("story", stories.length > 0 ? stories : [invitation(status)]);
  if (before.length > 0)
    stories.find((story) => story.isConnected)?.scrollIntoView({ block: "nearest" });
}

/** The button stays, since the table can exist without its rows. @param {Status} status */
function invitation(status) {
  const hasSample = status.tables.some((table) => table.name === SAMPLE);
  const text = hasSample
    ? "Now click “Make zombie” on a tablet server. It loses its lock, and runs on as if nothing had happened."
    : "Can a server that is taken for dead still lose your write? Add some data, and then make a zombie.";
  const help = `Write six rows to the table “${SAMPLE}”${hasSample ? " again" : ""}`;
  return h(
    "aside.invitation",
    h("p", text),
    button("Add sample data", help, addSample, hasSample ? "button" : "button.primary"),
  );
}

/** @param {NodeStatus} zombie @param {Status} status @param {EventRecord[]} all */
function story(zombie, status, all) {
  const life = `${zombie.id}.${zombie.incarnation}`;
  const events = sinceStartOf(zombie, all);
  // The manager may report the loss of the last incarnation late, but not after this one has joined.
  const joined = events.findLastIndex(
    ({ kind, server }) => kind === "ServerJoined" && server === zombie.id,
  );
  const lost = events.findIndex(
    ({ kind, server }, index) => index > joined && kind === "ServerLost" && server === zombie.id,
  );
  const closed = events.filter(
    (event) => event.kind === "LogClosed" && event.path?.includes(`/${life}/`),
  );
  const logs = status.logs.filter((log) => log.path.includes(`/${life}/`));
  const afterLoss = lost < 0 ? [] : events.slice(lost);
  const steps = [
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
    ...(zombie.tablets.length > 0
      ? [replay(zombie, afterLoss), ...experiments(zombie, `${status.run} ${life}`, afterLoss)]
      : [
          step(
            "It has no tablets",
            "No client will ask it anything. A zombie with tablets has more to show.",
            "",
          ),
        ]),
  ];
  const end = button("End the story", "Allow it to halt", () =>
    act({ apply: { allow_halt: zombie.id } }),
  );
  return h(
    "section.story",
    h("h2", `${zombie.id} is a zombie`),
    h(
      "div.halves",
      h("ol.steps", ...steps),
      h("div.column", h("div", ...beliefs(zombie, status)), h("div", ...leases(logs))),
    ),
    h(
      "p.hint.more",
      end,
      " lets it halt, as it would have at once. “Restart” on its card then brings it back.",
    ),
  );
}

/** @param {string} title @param {string | false | undefined} outcome @param {string} otherwise @param {Child} [action] */
function step(title, outcome, otherwise, action) {
  return keyed(
    title,
    h(outcome ? "li.done" : "li", h("strong", title), action, h("p.hint", outcome || otherwise)),
  );
}

/** Counts each of the zombie's tablets when it is first loaded elsewhere. @param {NodeStatus} zombie @param {EventRecord[]} events */
function replay(zombie, events) {
  const waiting = new Set(zombie.tablets.map(({ id }) => id));
  const loads = events.filter(
    ({ kind, node, about }) =>
      kind === "TabletLoaded" && node !== zombie.id && about && waiting.delete(about.id),
  );
  const records = plural(
    loads.reduce((sum, load) => sum + (load.replayed ?? 0), 0),
    "record",
  );
  return step(
    "Other servers replay the log",
    loads.length > 0 &&
      `They loaded ${loads.length} of its ${plural(zombie.tablets.length, "tablet")}, and replayed ${records}.`,
    "That needs an active manager and a live tablet server.",
  );
}

/** The steps that the reader takes, on a row of the sample. @param {NodeStatus} zombie @param {string} key @param {EventRecord[]} events */
function experiments(zombie, key, events) {
  const [row, reading] = [sampleRowOn(zombie), readings.get(key)];
  if (!row) {
    const advice =
      "It has no sample data. To try a write or a read, choose it under “Ask” in “Read or write a cell”.";
    return [step("It still believes that it serves them", advice, "")];
  }
  const refused = events.find((event) => event.node === zombie.id && event.kind === "WriteRefused");
  return [
    step(
      "It cannot acknowledge a write",
      refused?.detail.replace(/^.*?, error: \w+: /, "Refused: "),
      unfenced.has(key)
        ? "It acknowledged your write, because its log was not fenced."
        : "It has refused none yet.",
      button(
        "Write to the zombie",
        `Send ${row} = Atlantis to it alone`,
        () => write(key, zombie.id, row),
        "button.zombie",
      ),
    ),
    step(
      "It can serve a stale read",
      reading?.is_stale && reading.text,
      reading
        ? `${reading.text} They agree, because the zombie itself took the update.`
        : "Nothing fences a read.",
      button(
        "Update, and read both",
        `Change ${row} on its new server`,
        () => compare(key, zombie.id, row),
        "button.zombie",
      ),
    ),
  ];
}

/** @param {NodeStatus} zombie @param {Status} status */
function beliefs(zombie, status) {
  const hosts = hostsOf(status);
  const unlisted = hosts.size > 0 ? "no such tablet" : "cannot be read";
  const cells = (/** @type {TabletName} */ { id, name }) => [
    h("span.tablet.stale", name),
    hosts.has(id) ? (hosts.get(id) ?? "no server") : unlisted,
  ];
  return table(["It believes it serves", "The metadata says"], zombie.tablets, cells, {
    key: ({ id }) => id,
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
  return table(["Its log", "Lease"], logs, cells, {
    key: (log) => log.path,
    empty: "It has no log.",
    limit: 3,
  });
}

/** The refusal shows as an event. @param {string} key @param {string} zombie @param {string} row */
async function write(key, zombie, row) {
  await act({ put: [cityOf(row, zombie), "Atlantis"] });
  unfenced.add(key);
}

/** @param {string} key @param {string} zombie @param {string} row */
async function compare(key, zombie, row) {
  const stale = await act({ get: cityOf(row, zombie) });
  await act({ put: [cityOf(row), stale === "Paris" ? "Rome" : "Paris"] });
  const [old, fresh] = await Promise.all([
    act({ get: cityOf(row, zombie) }),
    act({ get: cityOf(row) }),
  ]);
  const text = `The cluster reads ${row} = ${fresh ?? "nothing"}. The zombie reads ${old ?? "nothing"}.`;
  readings.set(key, { text, is_stale: old !== fresh });
}
