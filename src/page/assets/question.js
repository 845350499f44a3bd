/** Which records does the view ask for, and which command prints them? */
import { LEVELS, data, withoutNamespace } from "./data.js";
import { view } from "./state.js";
import { MILLISECOND } from "./time.js";
/** @import {Incident, LaneName, Question} from "./types.js" */

/** @returns {Incident | undefined} */
export function chosenIncident() {
  return data.overview.incidents[view.incident - 1];
}

/** @returns {boolean} */
export function choosesLanesByName() {
  return Boolean(view.host || view.hostless || view.service || view.pod || view.find.trim());
}

/** @returns {boolean} */
export function listsIncidentLanes() {
  return Boolean(chosenIncident()?.lanes.length) && !view.everywhere && !choosesLanesByName() && !view.trace && !view.file;
}

/**
 * @param {(string | null)[]} names
 * @returns {boolean} Whether they hold every word in the lane finder.
 */
export function isFound(names) {
  const all = names.join(" ").toLowerCase();
  return view.find.toLowerCase().split(/\s+/).every((word) => all.includes(word));
}

/**
 * @param {LaneName} lane
 * @returns {boolean}
 */
function isChosenByName({ host, service, pod }) {
  const hasItsHost = view.hostless ? host === null : !view.host || host === view.host;
  return hasItsHost && (!view.service || service === view.service) && (!view.pod || pod === view.pod) && isFound([host, service, pod]);
}

/** @returns {number[] | null} */
function chosenLanes() {
  if (choosesLanesByName()) return data.lanes.filter(isChosenByName).map((lane) => lane.number);
  return listsIncidentLanes() ? (chosenIncident()?.lanes ?? null) : null;
}

/** @returns {Question} */
export function currentQuestion() {
  const { from, to, level, signature, trace } = view;
  const file = view.file ? Number(view.file) : null;
  return { from, to, level, signature, trace, file, lanes: chosenLanes(), text: view.text.trim(), where: view.where.trim() };
}

/**
 * @param {string} text
 * @returns {string} A regular expression that matches just this text.
 */
export function literally(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * @param {string} word
 * @returns {string}
 */
export function shellQuoted(word) {
  return /^[\w./:=+@,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {string} value
 * @returns {string} As `--where` takes it.
 */
function whereQuoted(value) {
  return `"${value.replaceAll('"', '\\"')}"`;
}

/**
 * @param {LaneName} lane
 * @returns {string}
 */
function laneCondition({ host, service, pod }) {
  const parts = [host === null ? 'not host ~ ""' : `host = ${whereQuoted(host)}`, `service = ${whereQuoted(service)}`];
  return [...parts, ...(pod ? [`pod = ${whereQuoted(withoutNamespace(pod))}`] : [])].join(" and ");
}

/**
 * @param {number[]} numbers
 * @returns {string}
 */
function lanesCondition(numbers) {
  if (view.host && !view.service && !view.pod && !view.find) return `host = ${whereQuoted(view.host)}`;
  return data.lanes.filter((lane) => numbers.includes(lane.number)).map(laneCondition).join(" or ") || "line = 0";
}

/**
 * @param {Question} question
 * @param {string} path Of the selected record's file.
 * @returns {string} The command that prints every record that the question asks for.
 */
export function commandFor({ from, to, level, lanes, text, signature, where, trace, file }, path) {
  const { overview } = data;
  if (file !== null) return `logbraid grep -e '' --where=${shellQuoted(`source ~ ${whereQuoted(`(^|/)${literally(path)}$`)}`)} ${overview.arguments}`;
  /** @type {(time: number) => string} */
  const stamp = (time) => new Date(Math.floor(time / MILLISECOND)).toISOString().replace("Z", `${String(time % MILLISECOND).padStart(3, "0")}Z`);
  const phrase = whereQuoted(`(?i)${literally(text)}`);
  const conditions = [lanes && lanesCondition(lanes), text && `text ~ ${phrase} or record.headline ~ ${phrase}`, signature && `record.signature ~ "${signature}"`, where];
  const least = Math.max(level, trace ? 0 : overview.level);
  return [
    trace ? `logbraid trace ${shellQuoted(trace)}` : `logbraid events --since=${stamp(Math.max(from, overview.first))} --until=${stamp(Math.min(to, overview.last))}`,
    ...(least ? [`--level=${LEVELS[least]}`] : []),
    ...conditions.flatMap((condition) => (condition ? [`--where=${shellQuoted(condition)}`] : [])),
    overview.arguments,
  ].join(" ");
}
