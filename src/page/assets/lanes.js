/** The overview, the ruler, and a lane for each host and service. */
import { button, byId, grouped, make } from "./dom.js";
import { Painter } from "./paint.js";
import { followPointer } from "./pointer.js";
import { extent, range, state, update, watch } from "./state.js";
import { shortHost, store } from "./store.js";
import { SECOND, showTime } from "./time.js";
/** @import {Activity, Cell, Lane, LogRecord} from "./types.js" */

/** A host shows this many lanes until it is unfolded. */
const OPEN_LANES = 12;

/** @typedef {{host: string, service: string, activity: Activity, row: HTMLElement}} Track */
/** @type {Map<HTMLCanvasElement, Track>} */
const tracks = new Map();
/** @type {Set<string>} */
const unfolded = new Set();
/** @type {{records: LogRecord[], selected: LogRecord | undefined}} */
const listed = { records: [], selected: undefined };
let pendingFrame = 0;

/**
 * @param {Cell[]} cells
 * @param {{from: number, to: number}} view
 * @returns {number} A cell that the view cuts counts in part.
 */
function countIn(cells, { from, to }) {
  let count = 0;
  for (const { first, last, count: records } of cells) {
    if (last >= from && first <= to) count += last > first ? (records * (Math.min(last, to) - Math.max(first, from))) / (last - first) : records;
  }
  return count;
}

/**
 * @param {Lane[]} lanes
 * @returns {Activity}
 */
function together(lanes) {
  return {
    covered: lanes.flatMap((lane) => lane.covered),
    all: lanes.flatMap((lane) => lane.all),
    warnings: lanes.flatMap((lane) => lane.warnings),
    errors: lanes.flatMap((lane) => lane.errors),
    marks: lanes.flatMap((lane) => lane.marks),
  };
}

/**
 * About how many records the logs hold for the selected time, lanes and level.
 * @returns {number}
 */
export function expectedCount() {
  const lanes = store.lanes.filter((lane) => (!state.host || lane.host === state.host) && (!state.service || lane.service === state.service));
  /** @type {(lane: Lane) => Cell[][]} */
  const counted = (lane) => (state.level >= 4 ? [lane.errors] : state.level === 3 ? [lane.errors, lane.warnings] : [lane.all]);
  return lanes.flatMap(counted).reduce((sum, cells) => sum + countIn(cells, state), 0);
}

/**
 * @param {string} kind
 * @param {HTMLButtonElement} name
 * @param {Omit<Track, "row">} track
 * @returns {HTMLElement}
 */
function trackRow(kind, name, track) {
  const canvas = make("canvas", "");
  const errors = track.activity.errors.reduce((sum, cell) => sum + cell.count, 0);
  const badge = make("span", "errors", errors ? grouped(errors) : "");
  badge.title = "errors in all";
  name.title = `${track.host} ${track.service}`.trim();
  const row = make("div", `track ${kind}`, make("div", "label", name, badge), canvas);
  tracks.set(canvas, { ...track, row });
  return row;
}

/**
 * @param {string} host
 * @param {string} service
 * @returns {() => void} Selects that lane, or lets go of it.
 */
function toggling(host, service) {
  return () => update(state.host === host && state.service === service ? { host: "", service: "" } : { host, service });
}

/**
 * @param {string} host
 * @param {Lane[]} lanes With the most errors first.
 * @param {number} hosts How many there are in all.
 * @returns {HTMLElement[]}
 */
function hostRows(host, lanes, hosts) {
  const troubled = lanes.filter((lane) => lane.errors.length || lane.marks.length);
  const room = hosts > 4 ? OPEN_LANES / 3 : OPEN_LANES;
  const open = unfolded.has(host) || lanes.length <= Math.min(room, 16 / hosts) + 1 ? lanes : (troubled.length ? troubled : lanes).slice(0, room);
  const folded = lanes.filter((lane) => !open.includes(lane));
  const byFirstError = open.toSorted((a, b) => (a.errors[0]?.first ?? Number.MAX_VALUE) - (b.errors[0]?.first ?? Number.MAX_VALUE));
  const rows = byFirstError.map((lane) => trackRow("", button("", lane.service, toggling(host, lane.service)), { host, service: lane.service, activity: lane }));
  if (hosts > 1) rows.unshift(trackRow("host", button("", shortHost(host) || "no host named", toggling(host, "")), { host, service: "", activity: together(lanes) }));
  if (folded.length) {
    const unfold = button("", `+ ${folded.length} more`, () => {
      unfolded.add(host);
      buildLanes();
    });
    rows.push(trackRow("folded", unfold, { host, service: "", activity: together(folded) }));
  }
  return rows;
}

/** @returns {void} */
function buildLanes() {
  tracks.clear();
  const hosts = [...Map.groupBy(store.lanes, (lane) => lane.host ?? "")].sort(([a], [b]) => Number(!a) - Number(!b) || a.localeCompare(b, "en", { numeric: true }));
  byId("lanes").replaceChildren(...hosts.flatMap(([host, lanes]) => hostRows(host, lanes, hosts.length)));
  repaint();
}

/**
 * Close up, the cells are too coarse, and the listed records are drawn one by one.
 * @param {Painter} painter
 * @param {Track} track
 * @returns {void}
 */
function paintRecords(painter, { host, service }) {
  const own = listed.records.filter((record) => (record.host ?? "") === host && (!service || record.service === service));
  /** @type {(wanted: (level: number) => boolean) => Cell[]} */
  const cells = (wanted) => own.flatMap(({ time, level }) => (time !== null && wanted(level) ? [{ first: time, last: time, count: 1 }] : []));
  painter.activity({ covered: [], marks: [], all: cells(() => true), warnings: cells((level) => level === 3), errors: cells((level) => level > 3) });
}

/** @returns {void} */
function paintTracks() {
  const window = byId("lanes").getBoundingClientRect();
  const isClose = state.to - state.from < 20 * SECOND && listed.records.length < 20000;
  const selected = listed.selected?.time;
  for (const [canvas, track] of tracks) {
    track.row.classList.toggle("chosen", Boolean(state.host || state.service) && state.host === track.host && state.service === track.service);
    const box = track.row.getBoundingClientRect();
    if (box.bottom < window.top || box.top > window.bottom) continue;
    const painter = new Painter(canvas, state);
    painter.uncovered(track.activity.covered);
    store.overview.incidents.forEach(({ first, last }) => painter.band(first, last, "incident"));
    painter.grid(false);
    painter.context.globalAlpha = isClose ? 0.25 : 1;
    painter.activity(track.activity);
    painter.context.globalAlpha = 1;
    if (isClose) paintRecords(painter, track);
    painter.marks(track.activity.marks);
    if (typeof selected === "number") painter.band(selected, selected, "accent");
  }
}

/** @type {Activity | undefined} */
let everything;

/** @returns {void} */
function paintAxes() {
  const { incidents } = store.overview;
  const overview = new Painter(/** @type {HTMLCanvasElement} */ (byId("overview")), extent);
  overview.band(state.from, state.to, "window");
  everything ??= together(store.lanes);
  overview.activity(everything);
  overview.incidentLabels(incidents, false);
  [state.from, state.to].forEach((edge) => overview.band(edge - (edge === extent.to ? (2 * (extent.to - extent.from)) / overview.width : 0), edge, "accent"));
  const ruler = new Painter(/** @type {HTMLCanvasElement} */ (byId("ruler")), state);
  incidents.forEach(({ first, last }) => ruler.band(first, last, "incident"));
  ruler.grid(true);
  ruler.incidentLabels(incidents, true);
}

/** @returns {void} */
export function repaint() {
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(() => {
    paintAxes();
    paintTracks();
  });
}

/**
 * @param {LogRecord[]} records
 * @param {LogRecord | undefined} selected
 * @returns {void}
 */
export function showInLanes(records, selected) {
  Object.assign(listed, { records, selected });
  repaint();
}

/**
 * @param {number} time
 * @param {number} reach
 * @param {HTMLCanvasElement} canvas
 * @returns {string}
 */
function hintAt(time, reach, canvas) {
  const activity = tracks.get(canvas)?.activity ?? together([]);
  const near = { from: time - reach, to: time + reach };
  const counts = Object.entries({ errors: activity.errors, warnings: activity.warnings, records: activity.all });
  const found = counts.map(([name, cells]) => ({ name, count: Math.ceil(countIn(cells, near)) })).filter(({ count }) => count);
  const isCovered = activity.covered.some(([first, last]) => first <= near.to && last >= near.from);
  const summary = found.map(({ name, count }) => `${name}: ${grouped(count)}`).join(", ") || (isCovered ? "quiet" : "no log collected for this time");
  const marks = activity.marks.filter((mark) => Math.abs(mark.time - time) <= reach).slice(0, 4);
  const incidents = store.overview.incidents.filter(({ first, last }) => first <= near.to && last >= near.from);
  const lines = [showTime(time, 23), tracks.has(canvas) ? summary : "", ...marks.map((mark) => `${mark.kind}: ${mark.what ?? mark.service}`)];
  return [...lines, ...incidents.map(({ title }) => title)].filter(Boolean).join("\n");
}

/**
 * @param {(time: number, host: string, service: string) => void} pick Called for a click in a lane.
 * @returns {void}
 */
export function startLanes(pick) {
  buildLanes();
  watch(["from", "to", "host", "service", "zone"], repaint);
  new ResizeObserver(repaint).observe(byId("lanes"));
  byId("lanes").addEventListener("scroll", repaint);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  /** @type {(time: number) => void} */
  const centreOn = (time) => update(range(time - (state.to - state.from) / 2, time + (state.to - state.from) / 2));
  followPointer(byId("overview-row"), () => extent, { click: centreOn, hint: hintAt });
  /** @type {(time: number, canvas: HTMLCanvasElement) => void} */
  const click = (time, canvas) => pick(time, tracks.get(canvas)?.host ?? "", tracks.get(canvas)?.service ?? "");
  followPointer(byId("tracks"), () => state, { click, hint: hintAt });
}
