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
  if (length < MILLISECOND) return `${Math.round(length)} µs`;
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

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/**
 * Reads the date of an ISO, Apache, syslog or klog timestamp.
 * @param {string} text What stands before the time of day.
 * @param {number[]} today The year, month and day that fill in what is missing.
 * @returns {number[] | null}
 */
function typedDate(text, today) {
  /** @type {(name: string) => number} */
  const month = (name) => MONTHS.indexOf(name.toLowerCase()) + 1 || NaN;
  let found;
  if (!text) return today;
  if ((found = /^(\d{4})[-/](\d\d?)[-/](\d\d?)$/.exec(text))) return found.slice(1).map(Number);
  if ((found = /^(\d\d)\/([a-z]{3})\/(\d{4})$/i.exec(text))) return [Number(found[3]), month(found[2]), Number(found[1])];
  if ((found = /([a-z]{3}) +(\d\d?)$/i.exec(text))) return [today[0], month(found[1]), Number(found[2])];
  if ((found = /^[IWEF]?(\d\d)-?(\d\d)$/.exec(text))) return [today[0], Number(found[1]), Number(found[2])];
  return null;
}

/**
 * A time without an offset is in the chosen zone.
 * @param {string} typed
 * @param {number} near Gives the day of a time that has none.
 * @returns {number | null}
 */
export function parseTime(typed, near) {
  const bare = typed.replace(/[[\]"]/g, "").replace(/\s+/g, " ").trim();
  const found = /^(?:(.*?)[ T:])??(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:(Z|UTC)|([+-]\d\d):?(\d\d))?$/i.exec(bare);
  const date = typedDate(found ? (found[1] ?? "") : bare, wallClock(near).slice(0, 10).split("-").map(Number));
  const [, , hour = "0", minute = "0", second = "0", utc, offsetHours, offsetMinutes] = found ?? [];
  if (!bare || !date || date.some(Number.isNaN) || Number(hour) > 23 || Number(minute) > 59) return null;
  const wall = Date.UTC(date[0], date[1] - 1, date[2], Number(hour), Number(minute)) * MILLISECOND + Math.round(Number(second.replace(",", ".")) * SECOND);
  if (offsetHours) return wall - Number(offsetHours) * HOUR - Number(offsetHours[0] + offsetMinutes) * MINUTE;
  return utc ? wall : wall - offsetAt(wall - offsetAt(wall));
}
