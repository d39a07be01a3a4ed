// A small table to try faults on. Each row has a tablet to itself, so that every server gets some.

import { act } from "./api.js";

/** @import { NodeStatus, Place } from "./api.js" */

export const SAMPLE = "sample";
const CITIES = {
  ada: "London",
  edsger: "Austin",
  grace: "New York",
  ken: "Berkeley",
  linus: "Helsinki",
  tony: "Oxford",
};
const ROWS = Object.keys(CITIES);

/** @param {string} row @param {string | null} [server] @returns {Place} */
export const cityOf = (row, server = null) => ({
  table: SAMPLE,
  row,
  family: "info",
  qualifier: "city",
  server,
});

export async function addSample() {
  await act({ ensure_table: { name: SAMPLE, splits: ROWS.slice(1) } });
  for (const [row, city] of Object.entries(CITIES)) await act({ put: [cityOf(row), city] });
  return `Wrote six rows to the table “${SAMPLE}”.`;
}

/** A row of the sample that the server believes it has. @param {NodeStatus} node */
export function sampleRowOn(node) {
  return ROWS.find((row, index) =>
    node.tablets.some(({ name }) => name.startsWith(`${SAMPLE}[${index ? row : ""}..`)),
  );
}
