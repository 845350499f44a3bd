/** The selected record in full. */
import { LEVELS, data } from "./data.js";
import { button, byId, copyText, make } from "./dom.js";
import { openThing, openTrace, showMoment, showSignature } from "./navigation.js";
import { withIds } from "./rows.js";
import { NO_FILTERS, go, selection, watch } from "./state.js";
import { showTime } from "./time.js";
/** @import {LogRecord} from "./types.js" */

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
 * @param {LogRecord} record
 * @returns {string | undefined} What to trace to follow the request that it belongs to.
 */
function requestOf(record) {
  const held = data.overview.traces.find((trace) => trace.kind === null && trace.rows.length && trace.records.some((place) => place.join(":") === record.key));
  return held?.subject ?? (data.overview.live && record.message.startsWith("HTTP ") ? `${record.path}:${record.line}` : undefined);
}

/**
 * @param {LogRecord} record
 * @returns {HTMLElement}
 */
function actionsOn(record) {
  const [{ signature, time }, request] = [record, requestOf(record)];
  const heading = `${time === null ? "" : `${showTime(time, 26)} `}${record.path}:${record.line}`;
  const all = [
    request && button("", "Its trace", () => openTrace(request)),
    button("", "In its file", () => go({ ...NO_FILTERS, file: String(record.source) }, "", record)),
    time !== null && button("", "All services then", () => showMoment(record)),
    signature && button("", "All of this kind", () => showSignature(signature)),
    button("", "Copy", () => copyText(`${heading}\n${record.text}`)),
  ];
  return make("div", "actions", ...all.flatMap((action) => action || []));
}

/**
 * @param {LogRecord} record
 * @returns {HTMLElement}
 */
function originOf({ host, pod, service, path, line }) {
  const things = Object.entries({ host, pod, service }).flatMap(([kind, name]) => (name ? [button("thing", name, () => openThing({ kind, name })), " "] : []));
  return make("p", "origin", ...things, `${path}:${line}`);
}

/** @returns {void} */
function showDetail() {
  const [pane, { record }] = [byId("detail"), selection];
  pane.hidden = !record;
  if (!record) return pane.replaceChildren();
  const level = LEVELS[record.level] ?? "";
  const title = make("div", level, make("span", "level", level), ` ${record.time === null ? "no time" : showTime(record.time, 26)}`);
  pane.replaceChildren(make("div", "heading", title, actionsOn(record)), originOf(record), make("pre", "", ...withIds(withoutRepeatedHeaders(record.text), true)));
  pane.scrollTop = 0;
}

/** @returns {void} */
export function startDetail() {
  watch(["selected", "zone"], showDetail);
  showDetail();
}
