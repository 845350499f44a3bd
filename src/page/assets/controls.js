/** The toolbar, and the keys that do the same. */
import { button, byId, make } from "./dom.js";
import { NO_FILTERS, showIncident } from "./findings.js";
import { repaint } from "./lanes.js";
import { isDark } from "./paint.js";
import { step } from "./records.js";
import { extent, pan, state, update, watch, zoom } from "./state.js";
import { store } from "./store.js";
import { showDuration, showTime, useZone } from "./time.js";

/** @returns {void} */
function fitNearestIncident() {
  const centre = (state.from + state.to) / 2;
  const distances = store.overview.incidents.map(({ first, last }) => Math.abs((first + last) / 2 - centre));
  if (distances.length) showIncident(distances.indexOf(Math.min(...distances)));
}

/** @returns {void} */
function switchTheme() {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  repaint();
}

/**
 * Each has a key, and a button in the element that `place` names.
 * @type {{key: string, place: string, label: string, does: string, run: () => void}[]}
 */
const ACTIONS = [
  { key: "a", place: "moves", label: "←", does: "Earlier", run: () => pan(-0.25) },
  { key: "d", place: "moves", label: "→", does: "Later", run: () => pan(0.25) },
  { key: "w", place: "moves", label: "+", does: "Zoom in", run: () => zoom(0.5) },
  { key: "s", place: "moves", label: "−", does: "Zoom out", run: () => zoom(2) },
  { key: "f", place: "moves", label: "Fit", does: "Fit the nearest incident", run: fitNearestIncident },
  { key: "0", place: "moves", label: "All", does: "Show all of the time", run: () => update({ ...extent }) },
  { key: "k", place: "steps", label: "↑", does: "Previous record", run: () => step(-1, "any") },
  { key: "j", place: "steps", label: "↓", does: "Next record", run: () => step(1, "any") },
  { key: "E", place: "steps", label: "↑ error", does: "Previous error", run: () => step(-1, "error") },
  { key: "e", place: "steps", label: "↓ error", does: "Next error", run: () => step(1, "error") },
  { key: "O", place: "steps", label: "↑ ID", does: "Previous record with this ID", run: () => step(-1, "id") },
  { key: "o", place: "steps", label: "↓ ID", does: "Next record with this ID", run: () => step(1, "id") },
  { key: "Escape", place: "extras", label: "Clear", does: "Close the trace, or clear the filters", run: () => update(state.trace ? { trace: "" } : NO_FILTERS) },
  { key: "t", place: "extras", label: "◐", does: "Light or dark", run: switchTheme },
  { key: "?", place: "extras", label: "?", does: "Show these keys", run: () => /** @type {HTMLDialogElement} */ (byId("help")).showModal() },
];

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function onKey(event) {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("help").hasAttribute("open")) return;
  if (isTyping) {
    if (event.key === "Escape") /** @type {HTMLElement} */ (event.target).blur();
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  } else {
    ACTIONS.find((action) => action.key === event.key)?.run();
  }
}

/** @returns {void} */
function showSelection() {
  /** @type {HTMLInputElement} */ (byId("search")).value = state.text;
  /** @type {HTMLSelectElement} */ (byId("level")).value = String(state.level);
  /** @type {HTMLSelectElement} */ (byId("zone")).value = state.zone;
  const length = state.to - state.from;
  const precision = length < 1e7 ? 23 : 19;
  byId("range").replaceChildren(showTime(state.from, precision), make("br", ""), make("small", "", `and the next ${showDuration(length)}`));
  const chips = [];
  if (state.host || state.service) chips.push(button("chip", `${state.host} ${state.service} ×`, () => update({ host: "", service: "" })));
  if (state.signature) chips.push(button("chip", "one kind of error ×", () => update({ signature: "" })));
  byId("chips").replaceChildren(...chips);
}

/** @returns {void} */
function applyZone() {
  const { zones } = store.overview;
  useZone(zones.find((zone) => zone.name === state.zone) ?? zones[0]);
}

/**
 * Must be the first to watch the state, so that the zone changes before anything is drawn in it.
 * @returns {void}
 */
export function startControls() {
  applyZone();
  watch(["zone"], applyZone);
  for (const { key, place, label, does, run } of ACTIONS) {
    const control = button("", label, run);
    control.title = control.ariaLabel = `${does} (${key})`;
    byId(place).append(control);
    byId("keys").append(make("dt", "", make("kbd", "", key)), make("dd", "", does));
  }
  const [search, level, zone] = /** @type {HTMLInputElement[]} */ (["search", "level", "zone"].map(byId));
  zone.append(...store.overview.zones.map(({ name }) => new Option(name)));
  search.addEventListener("input", () => update({ text: search.value }));
  level.addEventListener("change", () => update({ level: Number(level.value) }));
  zone.addEventListener("change", () => update({ zone: zone.value }));
  addEventListener("keydown", onKey);
  watch(["from", "to", "level", "host", "service", "text", "signature", "zone"], showSelection);
  showSelection();
}
