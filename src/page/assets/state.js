/** The one selection that drives all panes. It lives in the URL fragment. */
import { MILLISECOND } from "./time.js";

export const state = {
  from: 0,
  to: 1,
  /** The least level in the record list, from 0 for everything. */
  level: 0,
  host: "",
  service: "",
  text: "",
  signature: "",
  trace: "",
  /** The key of the record in the detail pane. */
  record: "",
  zone: "",
};

/** @typedef {typeof state} State */

/** The whole of the logs, with a margin. */
export const extent = { from: 0, to: 1 };

/** @type {{keys: string[], listener: () => void}[]} */
const watchers = [];
let fragmentTimer = 0;

/**
 * Calls `listener` whenever one of `keys` changes.
 * @param {(keyof State)[]} keys
 * @param {() => void} listener
 * @returns {void}
 */
export function watch(keys, listener) {
  watchers.push({ keys, listener });
}

/**
 * @param {Partial<State>} changes
 * @returns {void}
 */
export function update(changes) {
  const changed = Object.entries(changes).filter(([key, value]) => Reflect.get(state, key) !== value);
  Object.assign(state, changes);
  for (const { keys, listener } of watchers) {
    if (changed.some(([key]) => keys.includes(key))) listener();
  }
  // Browsers limit how often the address may change.
  clearTimeout(fragmentTimer);
  fragmentTimer = setTimeout(() => {
    const set = Object.entries(state).filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(set.map(([key, value]) => [key, String(value)]))}`);
  }, 150);
}

/**
 * A range that lies inside the logs, and is at least a millisecond long.
 * @param {number} from
 * @param {number} to
 * @returns {{from: number, to: number}}
 */
export function range(from, to) {
  const length = Math.min(Math.max(to - from, MILLISECOND), extent.to - extent.from);
  const start = Math.min(Math.max((from + to - length) / 2, extent.from), extent.to - length);
  return { from: Math.round(start), to: Math.round(start + length) };
}

/**
 * @param {number} first
 * @param {number} last
 * @param {number} least The smallest margin on each side.
 * @returns {{from: number, to: number}}
 */
export function rangeAround(first, last, least) {
  const margin = Math.max((last - first) * 0.25, least);
  return range(first - margin, last + margin);
}

/**
 * @param {number} factor Below 1 zooms in.
 * @param {number} [centre] The time that stays where it is.
 * @returns {void}
 */
export function zoom(factor, centre = (state.from + state.to) / 2) {
  update(range(centre - (centre - state.from) * factor, centre + (state.to - centre) * factor));
}

/**
 * @param {number} share Of the visible range.
 * @returns {void}
 */
export function pan(share) {
  const distance = (state.to - state.from) * share;
  update(range(state.from + distance, state.to + distance));
}

/** @returns {Partial<State> | null} The view that the fragment holds, if it holds one. */
export function stateInFragment() {
  const stored = new URLSearchParams(location.hash.slice(1));
  if (!stored.has("to")) return null;
  /** @type {(key: string) => string} */
  const text = (key) => stored.get(key) ?? "";
  /** @type {(key: string) => number} */
  const number = (key) => (Number.isFinite(Number(text(key))) ? Number(text(key)) : 0);
  const texts = ["host", "service", "text", "signature", "trace", "record", "zone"].map((key) => [key, text(key)]);
  return { ...Object.fromEntries(texts), ...range(number("from"), number("to")), level: number("level") };
}
