/** The selected record in full. */
import { button, byId, copyText, make } from "./dom.js";
import { update } from "./state.js";
import { showTime } from "./time.js";
/** @import {LogRecord} from "./types.js" */

export const LEVELS = ["trace", "debug", "info", "warn", "error", "fatal"];
/** The one group makes `split` keep the IDs. */
export const ID_PATTERN = /((?:req-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/i;

/**
 * A link, since a button can neither wrap nor be cut short with the text around it.
 * @param {string} id
 * @returns {HTMLElement}
 */
function idLink(id) {
  const link = make("a", "id", id);
  link.href = "#";
  link.addEventListener("click", (event) => {
    event.preventDefault();
    update({ trace: id });
  });
  return link;
}

/**
 * @param {string} text
 * @returns {(Node | string)[]} The text, with a link for each ID.
 */
export function withIds(text) {
  return text.split(ID_PATTERN).map((part, index) => (index % 2 ? idLink(part) : part));
}

/**
 * oslo repeats its header on each line of a traceback, which hides the traceback's shape. "Copy" keeps it.
 * @param {string} text
 * @returns {string}
 */
function withoutRepeatedHeaders(text) {
  const header = /^\S+ \S+ \d+ [A-Z]+ \S+ /.exec(text)?.[0].replace(/ [A-Z]+ /, " ERROR ");
  return header ? text.replaceAll(`\n${header}`, "\n") : text;
}

/**
 * @param {LogRecord | undefined} record
 * @returns {void}
 */
export function showDetail(record) {
  const pane = byId("detail");
  if (!record) {
    pane.replaceChildren(make("p", "empty", "Select a record to read it in full. A click on an ID shows its trace."));
    return;
  }
  const level = LEVELS[record.level] ?? "";
  const time = record.time === null ? "no time" : showTime(record.time, 26);
  const actions = make("div", "actions", button("", "Copy", () => copyText(`${record.place}\n${record.text}`)));
  if (record.signature) actions.prepend(button("", "All of this kind", () => update({ signature: record.signature ?? "", trace: "" })));
  const title = make("div", level, make("span", "level", level), ` ${time}`);
  const origin = make("p", "origin", make("b", "", [record.host, record.service].filter(Boolean).join(" ")), ` ${record.place}`);
  pane.replaceChildren(make("div", "heading", title, actions), origin, make("pre", "", ...withIds(withoutRepeatedHeaders(record.text))));
  pane.scrollTop = 0;
}
