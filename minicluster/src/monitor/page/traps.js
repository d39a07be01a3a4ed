// Arms traps, shows what each holds, and releases them.

import { command, readPoints } from "./api.js";
import { button, byId, fieldsOf, h, more, offer, option, plural, show, table } from "./dom.js";

/** @import { Status, Trap } from "./api.js" */

const FIRST_CHOICE = "at after-log-sync";

/** What a trap can do at a breakpoint, and to a call. @type {Record<string, string[][]>} */
const ACTIONS = {
  at: [
    ["hold", "hold the task"],
    ["pause", "pause the node"],
    ["kill", "kill the node"],
    ["fail", "fail the step"],
  ],
  call: [
    ["hold-request", "hold the request"],
    ["hold-reply", "hold the reply"],
    ["lose-request", "lose the request"],
    ["lose-reply", "lose the reply"],
    ["fail", "refuse the request"],
  ],
};

const offerActions = () =>
  show("trap-action", ACTIONS[fieldsOf("arm")("point").split(" ")[0]].map(option));

export async function offerPoints() {
  const { at, call } = await readPoints();
  const points = [...at.map((name) => `at ${name}`), ...call.map((name) => `call ${name}`)];
  offer(
    "trap-point",
    [...new Set([FIRST_CHOICE, ...points])].map((point) => [point]),
  );
  offerActions();
}

/** @param {Status} status */
export function drawTraps({ traps, nodes, tables }) {
  const cells = (/** @type {Trap} */ trap) => [
    h("div", h("code", trap.description), ...progress(trap)),
    h(
      "div.buttons",
      trap.held_count > 0 &&
        !trap.pauses &&
        button("Release", "Let go of what it holds", () =>
          command("release-trap", { trap: trap.id }),
        ),
      button("Remove", "Disarm it, and let go of what it holds", () =>
        command("remove-trap", { trap: trap.id }),
      ),
    ),
  ];
  const empty = "None is armed. Arm one, and then write a cell below.";
  show("traps", table(["Trap", ""], traps, cells, { key: (trap) => trap.id, empty }));
  offer("trap-node", [["", "any node"], ...nodes.map((node) => [node.id])]);
  offer("trap-table", [["", "any table"], ...tables.map((table) => [table.name])]);
}

/** @param {Trap} trap */
function progress({ hits, is_used_up, pauses, held, held_count }) {
  const holds = pauses
    ? "It has paused a node, which “Resume” on its card lets go on:"
    : "It holds:";
  const state = is_used_up ? "It is used up." : held_count > 0 ? holds : "It is waiting.";
  return [
    h("p.hint", `${plural(hits, "hit")}. ${state}`),
    ...held.map((pass) => h("p.banner.paused.held", pass)),
    more(held_count - held.length),
  ];
}

/** Arms the trap that the form describes. It takes one pass. */
export function arm() {
  const field = fieldsOf("arm");
  const [kind, name] = field("point").split(" ");
  return command("arm-trap", {
    [kind]: name,
    action: field("action"),
    on: field("on") || null,
    table: field("table") || null,
  });
}

byId("trap-point").addEventListener("change", offerActions);
