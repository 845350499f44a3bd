/** Draws the overview, the ruler and the rows of the timeline. */
import { ERROR, WARN, data } from "./data.js";
import { button, byId, grouped, make } from "./dom.js";
import { openThing, pick, rangeCentredOn } from "./navigation.js";
import { Painter } from "./paint.js";
import { followPointer } from "./pointer.js";
import { chosenIncident } from "./question.js";
import { answer, extent, go, selection, view, watch } from "./state.js";
import { SECOND, showDuration, showTime } from "./time.js";
import { allTracks, together, unfolded } from "./tracks.js";
/** @import {Track} from "./tracks.js" */
/** @import {Activity, Bar, Cell, Range} from "./types.js" */

/** In a shorter range the cells are too coarse, and the listed records are drawn one by one. */
const CLOSE_RANGE = 20 * SECOND;
/** More would not fit a sheet of paper. */
const PRINTED_TRACKS = 30;
const MARKS_IN_HINT = 4;

/** @type {Map<HTMLCanvasElement, Track & {activity: Activity, row: HTMLElement}>} */
const drawn = new Map();
/** @type {Activity | undefined} */
let everything;
let pendingFrame = 0;

/**
 * @param {Track} track
 * @returns {{host: string, hostless: number, service: string, pod: string}} What lists only its records.
 */
function filterOf({ kind, lanes: [lane] }) {
  const own = kind === "lane" ? { service: lane.service, pod: lane.pod ?? "" } : { service: "", pod: "" };
  return { host: lane.host ?? "", hostless: Number(lane.host === null), ...own };
}

/**
 * @param {Track} track
 * @returns {boolean}
 */
function isChosen(track) {
  return (track.kind === "lane" || track.kind === "host") && Object.entries(filterOf(track)).every(([key, value]) => Reflect.get(view, key) === value);
}

/**
 * @param {Track} track
 * @returns {void}
 */
function activate(track) {
  if (track.group) {
    unfolded.add(track.group);
    buildLanes();
  } else if (track.kind === "state") {
    openThing(track.states[0].thing);
  } else {
    go({ file: "", ...(isChosen(track) ? { host: "", hostless: 0, service: "", pod: "" } : filterOf(track)) });
  }
}

/**
 * @param {Track} track
 * @returns {HTMLElement}
 */
function trackRow(track) {
  const [canvas, activity] = [make("canvas", ""), together(track.lanes)];
  const name = button("", track.name, () => activate(track));
  const [lane] = track.kind === "lane" ? track.lanes : [];
  name.append(make("small", "", ` ${track.remark}`));
  name.title = lane ? [lane.host, lane.pod, lane.service].filter(Boolean).join("\n") : (track.states[0]?.thing.name ?? track.name);
  const errors = activity.errors.reduce((sum, cell) => sum + cell.count, 0);
  const badge = make("span", activity.notable_errors.length ? "errors failed" : "errors", errors ? grouped(errors) : "");
  badge.title = "errors in all of the logs";
  const row = make("div", `track ${track.kind}${track.isOfIncident ? " of-incident" : ""}`, make("div", "label", name, badge), canvas);
  drawn.set(canvas, { ...track, activity, row });
  return row;
}

/** @returns {void} */
function buildLanes() {
  drawn.clear();
  const rows = allTracks().map(trackRow);
  const notes = [...(rows.length || !view.find ? [] : ["No lane has that in its name"]), ...data.overview.cuts.map((cut) => `Partial: ${cut}`)];
  const unprinted = rows.length > PRINTED_TRACKS ? [make("p", "cut printed", `${rows.length - PRINTED_TRACKS} more rows are not printed.`)] : [];
  rows.slice(PRINTED_TRACKS).forEach((row) => row.classList.add("unprinted"));
  byId("lanes").replaceChildren(...rows, ...unprinted, ...notes.map((note) => make("p", "cut", `${note}.`)));
  repaint();
}

/**
 * @param {Painter} painter
 * @param {Track} track
 * @returns {void}
 */
function paintListedRecords(painter, { lanes }) {
  const numbers = new Set(lanes.map((lane) => lane.number));
  const own = answer.records.filter((record) => numbers.has(record.lane ?? -1));
  /** @type {(wanted: (level: number) => boolean) => Cell[]} */
  const cells = (wanted) => own.flatMap(({ time, level }) => (time !== null && wanted(level) ? [{ first: time, last: time, count: 1 }] : []));
  painter.activity({ ...together([]), all: cells(() => true), notable_warnings: cells((level) => level === WARN), notable_errors: cells((level) => level >= ERROR) });
}

/**
 * @param {Painter} painter
 * @returns {void}
 */
function shadeIncident(painter) {
  const core = chosenIncident()?.core;
  if (core) painter.band(core[0], core[1], "incident");
}

/**
 * @param {boolean} isPrinting
 * @returns {void}
 */
function paintTracks(isPrinting) {
  const pane = byId("lanes").getBoundingClientRect();
  const isClose = view.to - view.from < CLOSE_RANGE;
  const selected = selection.record ? selection.record.time : view.at;
  for (const [canvas, track] of drawn) {
    track.row.classList.toggle("chosen", isChosen(track));
    const box = track.row.getBoundingClientRect();
    if (isPrinting ? track.row.classList.contains("unprinted") : box.bottom < pane.top || box.top > pane.bottom) continue;
    const painter = new Painter(canvas, view);
    if (track.lanes.length) painter.uncovered(track.activity.covered);
    shadeIncident(painter);
    painter.grid(false);
    painter.context.globalAlpha = isClose ? 0.25 : 1;
    painter.activity(track.activity);
    painter.context.globalAlpha = 1;
    if (isClose) paintListedRecords(painter, track);
    painter.marks(track.activity.marks);
    const bars = track.states.flatMap((row) => row.bars);
    painter.states(track.group ? bars.filter((bar) => bar.health !== "fine").map((bar) => ({ ...bar, says: "" })) : bars);
    if (selected) painter.band(selected, selected, "accent");
  }
}

/** @returns {void} */
function paintAxes() {
  const { incidents } = data.overview;
  const overview = new Painter(/** @type {HTMLCanvasElement} */ (byId("overview")), extent);
  overview.band(view.from, view.to, "window");
  overview.activity((everything ??= together(data.lanes)));
  overview.incidentLabels(incidents, false);
  const lastPixels = (2 * (extent.to - extent.from)) / overview.width;
  for (const edge of [view.from, Math.min(view.to, extent.to - lastPixels)]) overview.band(edge, edge, "accent");
  const ruler = new Painter(/** @type {HTMLCanvasElement} */ (byId("ruler")), view);
  shadeIncident(ruler);
  ruler.grid(true);
  ruler.incidentLabels(incidents, true);
}

/**
 * @param {boolean} isPrinting
 * @returns {void}
 */
export function paintNow(isPrinting) {
  paintAxes();
  paintTracks(isPrinting);
}

/** @returns {void} */
export function repaint() {
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(() => paintNow(false));
}

/**
 * @param {Bar} bar
 * @returns {string}
 */
export function describeBar({ first, last, says }) {
  if (last === null) return `${says}: since ${showTime(first, 19)}`;
  return `${says}: ${showTime(first, 19)}${last - first >= SECOND ? `, for ${showDuration(last - first)}` : ""}`;
}

/**
 * The cells are too coarse for a count that would be exact.
 * @param {Activity} activity
 * @param {Range} near
 * @returns {string}
 */
function describeActivity(activity, { from, to }) {
  /** @type {(cells: Cell[]) => boolean} */
  const isNear = (cells) => cells.some(({ first, last }) => last >= from && first <= to);
  if (isNear(activity.errors)) return isNear(activity.notable_errors) ? "errors" : "steady, harmless or expected errors";
  if (isNear(activity.warnings)) return isNear(activity.notable_warnings) ? "warnings" : "steady, harmless or expected warnings";
  if (isNear(activity.all)) return "routine records";
  return activity.covered.some(([first, last]) => first <= to && last >= from) ? "quiet" : "no log was collected for this time";
}

/**
 * @param {number} time
 * @param {number} reach
 * @param {HTMLCanvasElement} canvas
 * @returns {string}
 */
function hintAt(time, reach, canvas) {
  const [track, near] = [drawn.get(canvas), { from: time - reach, to: time + reach }];
  const marks = track?.activity.marks.filter((mark) => Math.abs(mark.time - time) <= reach) ?? [];
  const bars = track?.states.flatMap((row) => row.bars.map((bar) => (track.group ? { ...bar, says: `${row.label} ${bar.says}` } : bar))).filter((bar) => bar.first <= near.to && (bar.last ?? Infinity) >= near.from) ?? [];
  const incidents = track ? [] : data.overview.incidents.filter(({ core, is_failure }) => is_failure && core && core[0] <= near.to && core[1] >= near.from);
  const changes = [...marks.map((mark) => (mark.what ? `${mark.kind}: ${mark.what}` : mark.kind)), ...bars.map(describeBar), ...incidents.map(({ title }) => title)];
  const unlisted = changes.length > MARKS_IN_HINT ? [`and ${changes.length - MARKS_IN_HINT} more`] : [];
  return [showTime(time, 23), ...(track?.lanes.length ? [describeActivity(track.activity, near)] : []), ...changes.slice(0, MARKS_IN_HINT), ...unlisted].join("\n");
}

/**
 * @param {number} time
 * @param {number} reach
 * @param {HTMLCanvasElement} canvas
 * @returns {void}
 */
function clickAt(time, reach, canvas) {
  const track = drawn.get(canvas);
  if (canvas.id === "overview") go({ ...rangeCentredOn(time), record: "", at: Math.round(time), trace: "", file: "" });
  else if (track && !track.lanes.length) activate(track);
  else pick(time, reach, track?.lanes.map((lane) => lane.number) ?? null);
}

/** @returns {void} */
export function startLanes() {
  buildLanes();
  watch(["incident", "find"], () => {
    buildLanes();
    byId("lanes").scrollTop = 0;
  });
  watch(["answer", "selected", "at", "zone"], repaint);
  new ResizeObserver(repaint).observe(byId("lanes"));
  byId("lanes").addEventListener("scroll", repaint);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  followPointer(byId("overview-row"), () => extent, { click: clickAt, hint: hintAt });
  for (const id of ["ruler-row", "lanes"]) followPointer(byId(id), () => view, { click: clickAt, hint: hintAt });
}
