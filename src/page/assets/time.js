/** Times in the chosen zone, and the ticks of a ruler. */
/** @import {Zone} from "./types.js" */

export const MILLISECOND = 1000;
export const SECOND = 1000 * MILLISECOND;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const STEPS = [
  ...[0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500].map((count) => count * MILLISECOND),
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28, 91, 364, 3640].map((count) => count * DAY),
].sort((a, b) => a - b);

/** @type {(time: number) => number} */
let offsetAt = () => 0;

/**
 * A named zone follows its summer time. One that the browser does not know keeps a fixed offset.
 * @param {Zone} zone
 * @returns {void}
 */
export function useZone(zone) {
  offsetAt = () => zone.minutes * MINUTE;
  if (!zone.name.includes("/") || !Intl.supportedValuesOf("timeZone").includes(zone.name)) return;
  const format = new Intl.DateTimeFormat("en", { timeZone: zone.name, timeZoneName: "longOffset" });
  offsetAt = (time) => {
    const found = /([+-])(\d\d):(\d\d)/.exec(format.format(time / MILLISECOND));
    return found ? Number(`${found[1]}1`) * (Number(found[2]) * HOUR + Number(found[3]) * MINUTE) : 0;
  };
}

/**
 * @param {number} time
 * @returns {string} The wall clock, as in `2024-06-08 14:03:27.418220`.
 */
export function wallClock(time) {
  const wall = Math.round(time + offsetAt(time));
  const iso = new Date(Math.floor(wall / MILLISECOND)).toISOString();
  return `${iso.slice(0, 10)} ${iso.slice(11, 23)}${String(((wall % 1000) + 1000) % 1000).padStart(3, "0")}`;
}

/**
 * @param {number} time
 * @returns {string}
 */
export function zoneSuffix(time) {
  const offset = offsetAt(time);
  return offset ? `${offset < 0 ? "-" : "+"}${new Date(Math.abs(offset) / MILLISECOND).toISOString().slice(11, 16)}` : "Z";
}

/**
 * @param {number} time
 * @param {number} length 19 for seconds, 23 for milliseconds, 26 for microseconds.
 * @param {number} [beside] The date is left out if it is this time's.
 * @returns {string}
 */
export function showTime(time, length, beside) {
  const wall = wallClock(time);
  const sameDay = beside !== undefined && wallClock(beside).startsWith(wall.slice(0, 10));
  return wall.slice(sameDay ? 11 : 0, length) + zoneSuffix(time);
}

/**
 * @param {number} length
 * @returns {string}
 */
export function showDuration(length) {
  if (length < SECOND) return `${Number((length / MILLISECOND).toFixed(length < 10 * MILLISECOND ? 1 : 0))} ms`;
  if (length < 3 * MINUTE) return `${(length / SECOND).toFixed(length < 20 * SECOND ? 1 : 0)} s`;
  if (length < 2 * HOUR) return `${Math.round(length / MINUTE)} min`;
  return length < 3 * DAY ? `${(length / HOUR).toFixed(1)} h` : `${Math.round(length / DAY)} days`;
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} most
 * @returns {{time: number, label: string}[]}
 */
export function ticks(from, to, most) {
  const step = STEPS.find((candidate) => (to - from) / candidate <= most) ?? to - from;
  const end = step < MILLISECOND ? 24 : step < SECOND ? 23 : step < MINUTE ? 19 : 16;
  const found = [];
  for (let time = Math.ceil((from + offsetAt(from)) / step) * step - offsetAt(from); time <= to; time += step) {
    const wall = wallClock(step >= DAY ? time + 2 * HOUR : time);
    const isDate = step >= DAY || (step >= MINUTE && wall.slice(11, 16) === "00:00");
    found.push({ time, label: isDate ? wall.slice(0, 10) : wall.slice(11, end) });
  }
  return found;
}
