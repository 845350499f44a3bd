/** The mouse and touch on a stretch of time: drag to zoom in, Shift and drag to pan, Ctrl and wheel to zoom. */
import { byId } from "./dom.js";
import { pan, zoom } from "./navigation.js";
import { go, range, view } from "./state.js";

/** A shorter drag is a click. */
const DRAG_PIXELS = 4;
/** The pointer means whatever is drawn this near to it. */
const REACH_PIXELS = 6;

/**
 * @param {HTMLElement} area Holds canvases that all show `axis`.
 * @param {() => {from: number, to: number}} axis
 * @param {{click: (time: number, reach: number, canvas: HTMLCanvasElement) => void, hint: (time: number, reach: number, canvas: HTMLCanvasElement) => string}} handlers
 * @returns {void}
 */
export function followPointer(area, axis, handlers) {
  const [tip, sweep] = [byId("tip"), byId("sweep")];
  /** @type {{x: number, canvas: HTMLCanvasElement, pans: boolean} | null} */
  let drag = null;
  /** @type {(x: number, canvas: Element) => number} */
  const timeAt = (x, canvas) => {
    const box = canvas.getBoundingClientRect();
    return axis().from + Math.min(Math.max((x - box.left) / box.width, 0), 1) * (axis().to - axis().from);
  };
  /** @type {(canvas: Element) => number} */
  const reachIn = (canvas) => (REACH_PIXELS * (axis().to - axis().from)) / canvas.clientWidth;

  area.addEventListener("pointerdown", (event) => {
    if (!(event.target instanceof HTMLCanvasElement) || event.button !== 0) return;
    drag = { x: event.clientX, canvas: event.target, pans: event.shiftKey };
    event.target.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    const canvas = event.target;
    tip.hidden = drag !== null || !(canvas instanceof HTMLCanvasElement);
    if (drag?.pans) {
      pan((drag.x - event.clientX) / drag.canvas.clientWidth);
      drag.x = event.clientX;
    } else if (drag) {
      const box = area.getBoundingClientRect();
      const place = { left: Math.min(drag.x, event.clientX), width: Math.abs(drag.x - event.clientX), top: box.top, height: box.height };
      for (const [name, pixels] of Object.entries(place)) sweep.style.setProperty(name, `${pixels}px`);
      sweep.hidden = false;
    } else if (canvas instanceof HTMLCanvasElement) {
      tip.textContent = handlers.hint(timeAt(event.clientX, canvas), reachIn(canvas), canvas);
      tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${event.clientY + 16}px`;
    }
  });
  area.addEventListener("pointerup", (event) => {
    if (drag && !drag.pans) {
      const [start, end] = [timeAt(drag.x, drag.canvas), timeAt(event.clientX, drag.canvas)];
      if (Math.abs(drag.x - event.clientX) < DRAG_PIXELS) handlers.click(end, reachIn(drag.canvas), drag.canvas);
      else go(range(Math.min(start, end), Math.max(start, end)));
    }
  });
  area.addEventListener("lostpointercapture", () => {
    drag = null;
    sweep.hidden = true;
  });
  area.addEventListener("pointerleave", () => (tip.hidden = true));
  area.addEventListener(
    "wheel",
    (event) => {
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!(event.target instanceof HTMLCanvasElement) || !(event.ctrlKey || event.metaKey || sideways)) return;
      event.preventDefault();
      const centre = Math.min(Math.max(timeAt(event.clientX, event.target), view.from), view.to);
      if (sideways) pan(event.deltaX / event.target.clientWidth);
      else zoom(Math.exp(Math.min(Math.max(event.deltaY, -60), 60) / 150), centre);
    },
    { passive: false },
  );
}
