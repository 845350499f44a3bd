/** Where records and traces come from: the page's own data, or `logbraid serve`. */
import { byId } from "./dom.js";
import { state } from "./state.js";
import { MILLISECOND } from "./time.js";
/** @import {Cell, Lane, LogRecord, Overview, Records, Trace, TraceRow} from "./types.js" */

export const store = {
  overview: /** @type {Overview} */ ({}),
  /** @type {Lane[]} */
  lanes: [],
  /** @type {LogRecord[]} */
  records: [],
};

/** @returns {Promise<void>} */
export async function loadStore() {
  const binary = atob(byId("data").textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  /** @type {Overview & Records} */
  const data = await new Response(unpacked).json();
  store.overview = data;
  store.records = recordsOf(data);
  store.lanes = data.lanes.map((lane) => ({
    ...lane,
    all: cellsOf(lane.all, data.first),
    warnings: cellsOf(lane.warnings, data.first),
    errors: cellsOf(lane.errors, data.first),
    marks: data.marks.filter((mark) => mark.host === lane.host && mark.service === lane.service),
  }));
}

/**
 * Generated host names differ only at the end, which a narrow column would cut off.
 * @param {string | null} host
 * @returns {string}
 */
export function shortHost(host) {
  const name = (host ?? "").replace(/^([^.]*[a-z][^.]*)\..*/i, "$1");
  return name.length > 22 ? `…${name.slice(-18)}` : name;
}

/**
 * @param {number[]} numbers
 * @param {number} origin
 * @returns {Cell[]}
 */
function cellsOf(numbers, origin) {
  const cells = [];
  let first = origin - (origin % MILLISECOND);
  for (let index = 0; index < numbers.length; index += 3) {
    first += numbers[index] * MILLISECOND;
    cells.push({ first, last: first + numbers[index + 1] * MILLISECOND, count: numbers[index + 2] });
  }
  return cells;
}

/**
 * @param {Records} data
 * @returns {LogRecord[]}
 */
function recordsOf({ records, sources }) {
  return records.map(([time, host, service, level, source, line, text, message, signature]) => ({
    time,
    host,
    service,
    level,
    text,
    signature,
    key: `${source}:${line}`,
    place: `${sources[source]}:${line}`,
    message: typeof message === "string" ? message : text.slice(message[0], message[0] + message[1]),
  }));
}

/**
 * @param {string} route
 * @param {Record<string, string | number>} parameters Empty ones are left out.
 * @returns {Promise<Records & {more: boolean, trace: Trace}>}
 */
async function ask(route, parameters) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const set = Object.entries({ ...parameters, token }).filter(([, value]) => value !== "");
  const response = await fetch(`/api/${route}?${new URLSearchParams(set.map(([key, value]) => [key, String(value)]))}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Whether a record passes the filters other than time.
 * @returns {(record: LogRecord) => boolean}
 */
export function filters() {
  const { level, host, service, signature } = state;
  const text = state.text.toLowerCase();
  return (record) =>
    (level === 0 || record.level >= level) &&
    (!host || record.host === host) &&
    (!service || record.service === service) &&
    (!signature || record.signature === signature) &&
    (!text || record.text.toLowerCase().includes(text));
}

/**
 * The records that the selection lets through.
 * @param {LogRecord[]} held Those fetched already, which the answer continues.
 * @returns {Promise<{records: LogRecord[], more: boolean}>}
 */
export async function findRecords(held) {
  const { from, to, level, host, service, text, signature } = state;
  if (!store.overview.live) {
    const passes = filters();
    const inRange = store.records.filter(({ time }) => time === null || (time >= from && time <= to));
    return { records: inRange.filter(passes), more: false };
  }
  const start = held.at(-1)?.time ?? from;
  const skip = held.filter((record) => record.time === start).length;
  const reply = await ask("records", { from: start, to, skip, level, host, service, text, signature });
  return { records: [...held, ...recordsOf(reply)], more: reply.more };
}

/**
 * @param {string} subject An ID, or a place in a file.
 * @returns {Promise<{trace: Trace, records: LogRecord[]}>}
 */
export async function findTrace(subject) {
  if (store.overview.live) {
    const reply = await ask("trace", { id: subject });
    if (reply.more) reply.trace.notes.push("Only its first records are listed; logbraid trace prints them all.");
    return { trace: reply.trace, records: recordsOf(reply) };
  }
  const { traces, bundles, whole } = store.overview;
  const trace = traces.find((known) => known.subject === subject) ?? traces.find((known) => known.rows.some((row) => row.id === subject));
  if (trace) {
    const keys = new Set(trace.records.map((place) => place.join(":")));
    return { trace, records: store.records.filter((record) => keys.has(record.key)) };
  }
  const uuid = subject.replace(/^req-/, "").toLowerCase();
  const records = store.records.filter((record) => record.place === subject || record.text.toLowerCase().includes(uuid));
  const note = `These are ${whole ? "all the" : "this page's"} records with this ID. To follow its links to other IDs: logbraid trace ${subject} ${bundles}`;
  return { trace: { subject, rows: rowsByLane(subject, records), notes: [note], records: [] }, records };
}

/**
 * @param {string} id
 * @param {LogRecord[]} records
 * @returns {TraceRow[]}
 */
function rowsByLane(id, records) {
  /** @type {Map<string, TraceRow>} */
  const rows = new Map();
  for (const { host, service, time, level, message } of records) {
    const blank = { depth: 0, hop_reason: null, reason: null, request: null, status: null, error: null, records: 0 };
    const row = rows.get(`${host} ${service}`) ?? { ...blank, id, host, service, first: time, last: time, inferred: false, is_first_error: false };
    rows.set(`${host} ${service}`, { ...row, last: time ?? row.last, records: row.records + 1, error: row.error ?? (level >= 4 ? message : null) });
  }
  return [...rows.values()];
}
