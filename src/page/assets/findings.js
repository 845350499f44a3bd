/** Brings the plain HTML of the findings to life. */
import { byId, copyText } from "./dom.js";
import { rangeAround, update, watch } from "./state.js";
import { store } from "./store.js";
import { SECOND, showTime } from "./time.js";

export const NO_FILTERS = { host: "", service: "", text: "", signature: "", trace: "", level: 0 };

/**
 * @param {number} index
 * @returns {void}
 */
export function showIncident(index) {
  const { first, last, error } = store.overview.incidents[index];
  update({ ...NO_FILTERS, ...rangeAround(first, last, 15 * SECOND), record: error.join(":") });
}

/** @returns {void} */
function showTimes() {
  for (const element of document.querySelectorAll("time")) {
    const { at, beside } = element.dataset;
    element.textContent = showTime(Number(at), 19, beside ? Number(beside) : undefined);
  }
}

/** @returns {string} */
export function findingsAsText() {
  const heading = [...document.querySelectorAll("h1, header p, .system, .warnings li")].map((element) => element.textContent);
  return [heading.join("\n"), ...store.overview.incidents.map(({ note }) => note)].join("\n\n");
}

/** @returns {void} */
export function startFindings() {
  showTimes();
  watch(["zone"], showTimes);
  byId("copy-findings").addEventListener("click", () => copyText(findingsAsText()));
  for (const button of document.querySelectorAll("[data-copy-incident]")) {
    const { note } = store.overview.incidents[Number(button.getAttribute("data-copy-incident"))];
    button.addEventListener("click", () => copyText(note));
  }
  addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    const { show, trace, signature, first, last } = target.dataset;
    if (show) showIncident(Number(show));
    else if (trace) update({ ...NO_FILTERS, trace, record: "" });
    else if (signature) update({ ...NO_FILTERS, signature, ...rangeAround(Number(first), Number(last), 5 * SECOND) });
    else return;
    byId("timeline").scrollIntoView();
  });
}
