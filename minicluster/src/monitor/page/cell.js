// The form that reads or writes one cell.

import { act, explain, isTabletServer } from "./api.js";
import { answersIn, byId, fieldsOf, formOf, notify, offer, onSubmit } from "./dom.js";

/** @import { Status } from "./api.js" */

const result = answersIn("cell-result");

/** @param {Status} status */
export function drawCell({ tables, nodes }) {
  offer(
    "cell-table",
    tables.map((table) => [table.name]),
  );
  offer("cell-server", [
    ["", "the cluster"],
    ...nodes.filter(isTabletServer).map((node) => [node.id, `only ${node.id}`]),
  ]);
}

onSubmit("cell", async (submitter) => {
  const field = fieldsOf("cell");
  const [table, row, family, qualifier] = ["table", "row", "family", "qualifier"].map(field);
  const place = { table, row, family, qualifier, server: field("server") || null };
  const outcome =
    submitter.id === "put"
      ? act({ put: [place, field("value")] }).then(() => "Acknowledged.")
      : act({ get: place }).then((value) =>
          value === null ? "There is no such cell." : `= ${value}`,
        );
  const text = outcome.catch(explain);
  const isShown = await result.ask(
    "Waiting for an answer…",
    text.then((text) => () => [text]),
  );
  if (!isShown && submitter.id === "put") notify(`The earlier put of ${row}: ${await text}`);
});

// An answer is about the fields as they were.
formOf("cell").addEventListener("input", () => result.ask());

// Enter presses a form's first button, which is Get.
byId("cell-value").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  formOf("cell").requestSubmit(byId("put"));
});
