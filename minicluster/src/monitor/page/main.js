// Keeps the page in step with the cluster, and carries out clicks. If the cluster goes, the page says so
// and keeps asking.

import { act, explain, readEvents, readStatus, readTree } from "./api.js";
import { drawCell } from "./cell.js";
import { drawData } from "./data.js";
import { button, byId, fieldsOf, h, notify, offer, onSubmit, plural, show, tasks } from "./dom.js";
import { nodeCards } from "./nodes.js";
import { linkList, logList, tabletList, timeline, transactionList, znodeList } from "./panels.js";
import { drawStories } from "./story.js";
import { arm, drawTraps, offerPoints } from "./traps.js";

/** @import { EventRecord, Status } from "./api.js" */
/** @import { Task } from "./dom.js" */

const KEPT_EVENTS = 10_000;
/** The least and the most time between two looks at the cluster. */
const [SOONEST_MS, LATEST_MS] = [150, 1000];

/** @type {Status | undefined} */
let status;
/** @type {EventRecord[]} */
let events = [];
let nextEvent = 0;
let isOutdated = false;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {string} id */
const valueOf = (id) => /** @type {HTMLInputElement} */ (byId(id)).value;

function draw() {
  if (!status) return;
  const { nodes, tables, tablets } = status;
  const counts = [plural(nodes.length, "node"), plural(tables.length, "table")];
  show("summary", [
    counts.concat(tablets.length > 0 ? plural(tablets.length, "tablet") : []).join(" · "),
  ]);
  drawStories(status, events);
  show("nodes", nodeCards(status, events));
  show("tablets", tabletList(status, valueOf("tablet-filter")));
  show("logs", logList(status));
  show("transactions", transactionList(status));
  show("links", linkList(status));
  show("events", timeline(events, valueOf("event-filter")));

  const parties = nodes.map((node) => [node.id]);
  offer("party-a", parties);
  offer("party-b", [["zookeeper"], ["everyone"], ...parties]);
  drawData(status);
  drawTraps(status);
  drawCell(status);
}

async function look() {
  const [next, tree] = await Promise.all([readStatus(), readTree(valueOf("znode-filter"))]);
  if (next.run !== status?.run) {
    await offerPoints();
    [events, nextEvent] = [[], Math.max(0, next.next_event - KEPT_EVENTS)];
  }
  status = next;
  return { tree, problems: next.problems };
}

async function followStatus() {
  for (;;) {
    isOutdated = false;
    const seen = await look().catch(() => undefined);
    const gone = "The cluster is gone, or does not answer. This is the last that was seen of it.";
    document.body.classList.toggle("gone", !seen);
    show(
      "problems",
      seen
        ? seen.problems.map((problem) => h("p.banner.paused", problem))
        : [h("p.banner.dead", gone)],
    );
    if (seen) show("znodes", znodeList(seen.tree));
    draw();
    for (let waited = 0; waited === 0 || (waited < LATEST_MS && !isOutdated); waited += SOONEST_MS)
      await sleep(SOONEST_MS);
  }
}

/** Apart from the status, which takes seconds while a server does not answer. */
async function followEvents() {
  for (;;) {
    const run = status?.run;
    const page = run
      ? await readEvents(nextEvent).catch(() => sleep(LATEST_MS).then(() => []))
      : [];
    const last = page.at(-1);
    if (last && run === status?.run) {
      [events, nextEvent, isOutdated] = [
        events.concat(page).slice(-KEPT_EVENTS),
        last.index + 1,
        true,
      ];
      draw();
    }
    await sleep(SOONEST_MS);
  }
}

/** Runs a task, and shows what it has to say or why it failed. @param {Element} control @param {Task} task */
async function run(control, task) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  notify(null);
  const message = await task().catch(explain);
  control.ariaBusy = null;
  isOutdated = true;
  // It may have let an earlier action end, whose message then stays.
  if (typeof message === "string") notify(message);
}

onSubmit("partition", (control) =>
  run(control, () => act({ apply: { partition: ["a", "b"].map(fieldsOf("partition")) } })),
);
onSubmit("arm", (control) => run(control, arm));
document.addEventListener("click", ({ target, detail }) => {
  // By the second click of a double click, another button may have moved under the pointer.
  const task = detail <= 1 && target && tasks.get(target);
  if (task && target instanceof Element) run(target, task);
});
byId("tablet-filter").addEventListener("input", draw);
byId("event-filter").addEventListener("input", draw);
byId("znode-filter").addEventListener("input", () => (isOutdated = true));

/** @param {string} kind */
const add = (kind) =>
  button(
    `Add ${kind}`,
    `Start another ${kind}`,
    async () => `Started ${await act(`add_${kind.replace(" ", "_")}`)}.`,
  );
show("toolbar", [
  ...["tablet server", "scan server", "manager"].map(add),
  button(
    "Heal all",
    "End every fault, and restart what is dead",
    () => act({ apply: "heal_all" }),
    "button.primary",
  ),
]);

followStatus();
followEvents();
