/** The list of records. Only the rows in sight exist. */
import { ID_PATTERN, LEVELS, showDetail, withIds } from "./detail.js";
import { button, byId, grouped, make } from "./dom.js";
import { expectedCount, showInLanes } from "./lanes.js";
import { state, update, watch } from "./state.js";
import { filters, findRecords, findTrace, shortHost, store } from "./store.js";
import { SECOND, showDuration, wallClock } from "./time.js";
import { showWaterfall } from "./waterfall.js";
/** @import {LogRecord} from "./types.js" */

const ROW_HEIGHT = 22;

const list = { records: /** @type {LogRecord[]} */ ([]), selected: -1, more: false, request: 0, timer: 0 };

/**
 * @param {LogRecord} record
 * @param {number} index
 * @returns {HTMLElement}
 */
function recordRow(record, index) {
  const { time, host, service } = record;
  const level = LEVELS[record.level] ?? "";
  const previous = list.records[index - 1]?.time ?? null;
  const pause = time !== null && previous !== null && time - previous >= SECOND ? `+${showDuration(time - previous)}` : "";
  const spansDays = wallClock(state.from).slice(0, 10) !== wallClock(state.to).slice(0, 10);
  const lane = make("span", "lane", service, make("small", "", store.lanes.some((other) => other.host !== host) ? ` ${shortHost(host)}` : ""));
  lane.title = lane.textContent ?? "";
  const stamp = make("span", "time", time === null ? "no time" : wallClock(time).slice(spansDays ? 5 : 11, 23));
  if (lane.lastChild?.textContent) lane.classList.add("with-host");
  const message = make("span", "message", ...withIds(record.message));
  const row = make("div", `record ${level}`, stamp, make("span", "pause", pause), make("span", "level", level), lane, message);
  row.classList.toggle("selected", index === list.selected);
  row.style.top = `${index * ROW_HEIGHT}px`;
  row.addEventListener("click", () => select(index));
  return row;
}

/** @returns {void} */
function drawRows() {
  const { scrollTop, clientHeight } = byId("list");
  const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - 4, 0);
  const inSight = list.records.slice(first, first + clientHeight / ROW_HEIGHT + 10);
  byId("rows").replaceChildren(...inSight.map((record, offset) => recordRow(record, first + offset)));
}

/**
 * @param {number} index
 * @returns {void}
 */
function select(index) {
  const pane = byId("list");
  const record = list.records[index];
  const top = index * ROW_HEIGHT;
  list.selected = record ? index : -1;
  if (record && (top < pane.scrollTop || top + ROW_HEIGHT > pane.scrollTop + pane.clientHeight)) pane.scrollTop = top - pane.clientHeight / 3;
  if (record) update({ record: record.key });
  showDetail(record);
  showInLanes(list.records, record);
  drawRows();
}

/**
 * Says how many records are listed, and what the page leaves out.
 * @returns {(Node | string)[]}
 */
function summary() {
  const { live, whole, bundles } = store.overview;
  const count = make("b", "", `${grouped(list.records.length)}${list.more ? "+" : ""} record${list.records.length === 1 ? "" : "s"}`);
  if (list.more) return [count, " ", button("", "Load more", () => refresh(list.records))];
  if (state.trace) return [count, " in this trace"];
  if (live || whole) return [count];
  const isCounted = !state.text && !state.signature && state.level !== 2;
  if (isCounted && expectedCount() <= list.records.length) return [count];
  const [since, until] = [state.from, state.to + 999].map((time) => new Date(time / 1000).toISOString());
  const command = make("code", "command", `logbraid events --since ${since} --until ${until} ${bundles}`);
  return [count, ` ${isCounted ? `of about ${grouped(expectedCount())} ` : ""}here are in this page. For all: `, command];
}

/**
 * @param {LogRecord[]} held
 * @returns {Promise<void>}
 */
async function refresh(held) {
  const request = ++list.request;
  try {
    const traced = state.trace ? await findTrace(state.trace) : null;
    const found = traced ? { records: traced.records.filter(filters()), more: false } : await findRecords(held);
    if (request !== list.request) return;
    Object.assign(list, found);
    showWaterfall(traced?.trace ?? null);
    byId("summary").replaceChildren(...summary());
  } catch (error) {
    byId("summary").textContent = `The records could not be fetched: ${error instanceof Error ? error.message : error}`;
    return;
  }
  byId("rows").style.height = `${list.records.length * ROW_HEIGHT}px`;
  if (!held.length) byId("list").scrollTop = 0;
  const kept = list.records.findIndex((record) => record.key === state.record);
  select(kept < 0 && state.trace ? Math.max(list.records.findIndex((record) => record.level >= 4), 0) : kept);
}

/**
 * Selects the next or previous record of a kind.
 * @param {1 | -1} direction
 * @param {"any" | "error" | "id"} kind
 * @returns {void}
 */
export function step(direction, kind) {
  const id = ID_PATTERN.exec(list.records[list.selected]?.text ?? "")?.[0];
  for (let index = list.selected + direction; list.records[index]; index += direction) {
    const { level, text } = list.records[index];
    if (kind === "any" || (kind === "error" ? level >= 4 : id && text.includes(id))) return select(index);
  }
}

/**
 * Selects the record of a lane that is nearest to a time.
 * @param {number} time
 * @param {string} host
 * @param {string} service
 * @returns {void}
 */
export function selectNearest(time, host, service) {
  /** @type {(record: LogRecord) => number} */
  const distance = (record) => {
    const isInLane = (!host || record.host === host) && (!service || record.service === service);
    // A click on a red bar means the error in it.
    return isInLane && record.time !== null ? Math.abs(record.time - time) - (record.level >= 4 ? (state.to - state.from) / 200 : 0) : Infinity;
  };
  select(list.records.reduce((best, record, index) => (distance(record) < distance(list.records[best]) ? index : best), 0));
}

/** @returns {Promise<void>} */
export function startRecords() {
  byId("list").addEventListener("scroll", drawRows);
  new ResizeObserver(drawRows).observe(byId("list"));
  watch(["from", "to", "level", "host", "service", "text", "signature", "trace", "zone"], () => {
    clearTimeout(list.timer);
    list.timer = setTimeout(() => refresh([]), store.overview.live ? 150 : 30);
  });
  watch(["record"], () => {
    if (list.records[list.selected]?.key !== state.record) select(list.records.findIndex((record) => record.key === state.record));
  });
  return refresh([]);
}
