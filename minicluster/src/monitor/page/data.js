// Pages through a table's rows, opens one, and finds the tablet of a key. It reads only when it is asked to,
// so that an open page springs nobody's traps.

import { explain, findTablet, hostsOf, readPage, readRow } from "./api.js";
import {
  answersIn,
  button,
  byId,
  fieldsOf,
  formOf,
  h,
  keyed,
  offer,
  onSubmit,
  table,
} from "./dom.js";

/** @import { Cell, Key, Page, Query, Row, Status, TabletName } from "./api.js" */
/** @import { Child } from "./dom.js" */

const TYPING_MS = 250;

const [located, rows, pages, opened] = ["located", "rows", "pages", "row"].map(answersIn);
/** @type {Map<string, string | null>} */
let hosts = new Map();
let typingTimer = 0;

/** @param {Status} status */
export function drawData(status) {
  hosts = hostsOf(status);
  const tables = status.tables.map((table) => [table.name]);
  offer("browse-table", [["", "Choose one"], ...tables, ["!metadata", "the metadata"]]);
  located.draw();
  opened.draw();
}

/** @template T @param {Promise<T>} answer @param {(answer: T) => Child[]} draw */
const drawn = (answer, draw) =>
  answer.then(
    (value) => () => draw(value),
    (error) => () => [h("p.hint", explain(error))],
  );

/** The server is that of the latest status, so it follows the tablet. @param {TabletName} tablet */
function placeOf({ id, name }) {
  if (!hosts.has(id)) return `${name}, which the metadata does not list now`;
  return `${name}, on ${hosts.get(id) ?? "no server"}`;
}

function browse() {
  clearTimeout(typingTimer);
  const field = fieldsOf("browse");
  const [table, row, prefix] = ["table", "row", "prefix"].map(field);
  const authorizations = field("authorizations")
    .split(",")
    .map((label) => label.trim())
    .filter(Boolean);
  const query = { table, row, prefix, authorizations };
  [located, rows, pages, opened].forEach((part) => part.ask());
  if (!table) return;
  if (row)
    located.ask(
      "Looking…",
      drawn(findTablet(query), (tablet) => [`“${row}” belongs in ${placeOf(tablet)}.`]),
    );
  turnTo(query, []);
}

/** @param {Query} query @param {Key[]} earlier Where the pages before it start. */
function turnTo(query, earlier) {
  const page = readPage(query);
  const go = (/** @type {Key} */ row, /** @type {Key[]} */ starts) => async () =>
    turnTo({ ...query, row }, starts);
  const previous = () =>
    earlier.length > 0 &&
    button(
      "Previous",
      "The rows before these",
      go(earlier[earlier.length - 1], earlier.slice(0, -1)),
    );
  const next = (/** @type {Page | undefined} */ page) =>
    page &&
    page.next !== null &&
    button("Next", "The rows after these", go(page.next, [...earlier, query.row]));
  rows.ask(
    h("p.hint", "Reading…"),
    drawn(page, (page) => list(query, page.rows)),
  );
  pages.ask(
    true,
    page.catch(() => undefined).then((page) => () => [previous(), next(page)]),
  );
}

/** @param {Query} query @param {Row[]} rows */
function list(query, rows) {
  const column = (/** @type {Cell} */ cell) =>
    h("span.pair", h("span.hint", `${cell.column} `), cell.value);
  const cells = (/** @type {Row} */ row) => [
    button(
      row.name || "(empty)",
      "Open this row",
      async () => open({ ...query, row: row.key }, row.name),
      "button.link",
    ),
    h("code", ...row.cells.map(column), row.has_more && h("span.hint", "and more")),
  ];
  return table(["Row", "Columns"], rows, cells, {
    key: (row) => JSON.stringify(row.key),
    empty: "There are no such rows.",
  });
}

/** @param {Query} query @param {string} name */
async function open(query, name) {
  const cells = (/** @type {Cell} */ cell) => [
    h("code", cell.column, cell.visibility && ` [${cell.visibility}]`),
    h("code", cell.timestamp, h("span.pair.hint", dateOf(cell.timestamp))),
    h("code", cell.value),
  ];
  const options = {
    key: (/** @type {Cell} */ cell) => cell.column + cell.timestamp,
    empty: "It is gone.",
    limit: Infinity,
  };
  const answer = drawn(Promise.all([readRow(query), findTablet(query)]), ([row, tablet]) => [
    keyed(name, h("h3", "Row", h("code", name))),
    h("p.hint", `It is in ${placeOf(tablet)}. Each column has its newest version first.`),
    h(
      "div.scroll",
      ...table(["Column", "Timestamp", "Value"], row?.cells ?? [], cells, options),
      row?.has_more && h("p.hint.more", `These are its first ${row.cells.length} cells.`),
    ),
  ]);
  await opened.ask(h("p.hint", "Reading…"), answer);
  byId("row").scrollIntoView({ block: "nearest" });
}

/** Null for a timestamp that is too large to be a date. @param {string} timestamp @returns {string | null} */
const dateOf = (timestamp) => new Date(Number(timestamp)).toJSON();

onSubmit("browse", browse);
formOf("browse").addEventListener("input", () => {
  [located, rows, pages, opened].forEach((part) => part.ask());
  clearTimeout(typingTimer);
  typingTimer = setTimeout(browse, TYPING_MS);
});
