/** A trace as a waterfall, in place of the lanes. */
import { button, byId, make } from "./dom.js";
import { update } from "./state.js";
import { showDuration, showTime } from "./time.js";
/** @import {Trace, TraceRow} from "./types.js" */

/**
 * @param {HTMLElement} element
 * @param {number} depth
 * @returns {HTMLElement}
 */
function indented(element, depth) {
  element.style.paddingLeft = `${12 + Math.min(depth, 10) * 16}px`;
  return element;
}

/**
 * @param {TraceRow} row
 * @param {number} start
 * @param {number} length
 * @returns {HTMLElement}
 */
function legRow(row, start, length) {
  const failed = row.error !== null || (row.status ?? 0) >= 500;
  const name = indented(make("div", "label", row.service ?? "its logs are not in the bundle", make("small", "", ` ${row.host ?? ""}`)), row.depth + 0.8);
  const time = make("div", "extent");
  if (row.first !== null && row.last !== null) {
    const bar = make("span", `bar${failed ? " failed" : ""}${row.inferred ? " inferred" : ""}`);
    bar.style.left = `${((row.first - start) / length) * 99}%`;
    bar.style.width = `${((row.last - row.first) / length) * 99}%`;
    time.append(bar);
    time.title = showTime(row.first, 23);
  }
  const took = make("div", "took", row.first === null || row.last === null || row.first === row.last ? "" : showDuration(row.last - row.first));
  const said = row.is_first_error ? `first error: ${row.error}` : (row.request ?? row.error ?? (row.records ? `records: ${row.records}` : ""));
  const status = make("b", failed ? "failed" : "", row.status ? `${row.status} ` : "");
  const what = make("div", "said", status, make("span", row.is_first_error ? "failed" : "", said), make("small", "", row.reason ? ` (${row.reason})` : ""));
  what.title = [row.request, row.error, row.reason].filter(Boolean).join("\n");
  return make("div", "leg", name, time, took, what);
}

/**
 * @param {Trace | null} trace
 * @returns {void}
 */
export function showWaterfall(trace) {
  const pane = byId("waterfall");
  pane.hidden = !trace;
  byId("tracks").hidden = Boolean(trace);
  if (!trace) return;
  const times = trace.rows.flatMap((row) => (row.first === null || row.last === null ? [] : [row.first, row.last]));
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const span = make("small", "", times.length ? ` ${showTime(start, 23)}, ${showDuration(end - start)}` : "");
  const title = make("div", "heading", make("div", "", make("b", "", "Trace of "), make("code", "", trace.subject), span), button("", "Back to the lanes (Esc)", () => update({ trace: "" })));
  const rows = trace.rows.flatMap((row, index) => {
    const { id } = row;
    const leg = legRow(row, start, Math.max(end - start, 1));
    if (!id || trace.rows[index - 1]?.id === id) return [leg];
    const hop = make("div", "hop", button("id", id, () => update({ trace: id })), make("small", "", ` ${row.hop_reason ?? ""}`));
    return [indented(hop, row.depth), leg];
  });
  pane.replaceChildren(title, ...trace.notes.map((note) => make("p", "note", note)), ...rows);
}
