/** Starts the page. */
import { startControls } from "./controls.js";
import { byId } from "./dom.js";
import { startFindings } from "./findings.js";
import { startLanes } from "./lanes.js";
import { selectNearest, startRecords } from "./records.js";
import { extent, rangeAround, state, stateInFragment, update } from "./state.js";
import { loadStore, store } from "./store.js";
import { SECOND } from "./time.js";

/**
 * All the incidents where they lie close enough to be told apart, else the most harmful.
 * @returns {Partial<typeof state>}
 */
function openingView() {
  const { incidents } = store.overview;
  const [worst] = incidents;
  if (!worst) return { ...extent };
  const first = Math.min(...incidents.map((incident) => incident.first));
  const last = Math.max(...incidents.map((incident) => incident.last));
  const showsAll = last - first < 40 * Math.max(worst.last - worst.first, 30 * SECOND);
  const view = showsAll ? rangeAround(first, last, 15 * SECOND) : rangeAround(worst.first, worst.last, 30 * SECOND);
  return { ...view, level: showsAll ? 3 : 0, record: worst.error.join(":") };
}

await loadStore();
const margin = Math.max((store.overview.last - store.overview.first) / 100, SECOND);
Object.assign(extent, { from: Math.floor(store.overview.first - margin), to: Math.ceil(store.overview.last + margin) });
const storedView = stateInFragment();
Object.assign(state, storedView ?? openingView());
state.zone ||= store.overview.zones[0].name;
document.body.classList.add("scripts");
byId("timeline").hidden = store.lanes.length === 0 && store.records.length === 0;
startControls();
startFindings();
startLanes(selectNearest);
await startRecords();
addEventListener("hashchange", () => update(stateInFragment() ?? {}));
if (storedView?.trace) byId("timeline").scrollIntoView();
document.body.dataset.ready = "true";
