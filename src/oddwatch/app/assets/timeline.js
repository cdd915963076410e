// The timeline's controls: zoom and pan by buttons, wheel, drag or keys; a click chooses an event.
import { clamp, el, put } from "./dom.js";
import { footageAxis } from "./footage.js";
import { plot } from "./plot.js";
import { number, position } from "./words.js";

/** Fills `section`, and returns {show(cards, threshold), choose(card)}. */
export const timeline = (section, data, onChoose) => {
  const footage = footageAxis(data);
  const placed = (card) => footage.byName.has(card?.source) && { ...card, span: footage.span(card) };
  const SHORTEST = Math.min(10, footage.total); // seconds across the whole width
  const curve = { ...data.curve, bytes: Uint8Array.from(atob(data.curve.heights), (c) => c.charCodeAt(0)) };
  const view = { start: 0, length: footage.total };
  const state = { footage, curve, view, events: [], chosen: null, threshold: curve.threshold };
  const help = "Score over time. Plus and minus zoom; left and right arrows pan.";
  const canvas = el("canvas", { tabindex: 0, role: "application", "aria-label": help });
  const readout = el("span", { class: "readout quiet" });
  const level = el("span", { class: "legend threshold" });
  const button = (text, label, onclick) =>
    el("button", { type: "button", "aria-label": label, onclick }, text);
  const [zoomOut, showAll] = [
    button("−", "Zoom out", () => zoom(2.5)),
    button("All", "Show all", () => zoom(Infinity)),
  ];
  let [pending, drag] = [0, null];

  function draw() {
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(() => plot(canvas, state));
    zoomOut.disabled = showAll.disabled = view.length >= footage.total;
  }

  function panTo(start) {
    view.start = clamp(start, 0, footage.total - view.length);
    draw();
  }

  /** The second `anchor` stays where it is: by default the chosen event, if that is in view. */
  function zoom(factor, anchor = state.chosen?.span[0]) {
    const share = (anchor - view.start) / view.length;
    const kept = share >= 0 && share <= 1 ? share : 0.5;
    const second = view.start + kept * view.length;
    view.length = clamp(view.length * factor, SHORTEST, footage.total);
    panTo(second - kept * view.length);
  }

  const seconds = (pixels) => (pixels / canvas.clientWidth) * view.length;
  const secondAt = (pointer) => clamp(view.start + seconds(pointer.offsetX), 0, footage.total);

  function eventNear(second) {
    const distance = ({ span }) => Math.max(span[0] - second, second - span[1], 0);
    const near = state.events.filter((event) => distance(event) <= seconds(10));
    return near.sort((a, b) => distance(a) - distance(b) || b.score - a.score)[0];
  }

  function onPointerMove(pointer) {
    if (drag && Math.abs(pointer.clientX - drag.x) > 4) drag.moved = true;
    if (drag?.moved) panTo(drag.start - seconds(pointer.clientX - drag.x));
    const { source, time, clock } = footage.at(secondAt(pointer));
    const event = eventNear(secondAt(pointer));
    put(
      readout,
      [clock, `${source.label} at ${position(time)}`, event?.reason].filter(Boolean).join(" · "),
    );
    canvas.style.cursor = event ? "pointer" : "";
  }

  function onWheel(wheel) {
    // A plain wheel scrolls the page. Trackpads report a pinch as a wheel with Ctrl.
    if (wheel.ctrlKey || wheel.metaKey) zoom(Math.exp(clamp(wheel.deltaY, -40, 40) / 80), secondAt(wheel));
    else if (Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) panTo(view.start + seconds(wheel.deltaX));
    else return;
    wheel.preventDefault();
  }

  function onKey(press) {
    const pan = { ArrowLeft: -0.25, ArrowRight: 0.25 }[press.key];
    const factor = { "+": 0.4, "=": 0.4, "-": 2.5 }[press.key];
    if (press.ctrlKey || press.metaKey || press.altKey || !(pan || factor)) return;
    if (pan) panTo(view.start + pan * view.length);
    else zoom(factor);
    press.preventDefault();
  }

  canvas.addEventListener("pointerdown", (pointer) => {
    drag = { x: pointer.clientX, start: view.start };
    canvas.setPointerCapture(pointer.pointerId);
  });
  canvas.addEventListener("pointerup", (pointer) => {
    const event = drag && !drag.moved && eventNear(secondAt(pointer));
    drag = null;
    if (event) onChoose(event);
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointermove", onPointerMove);
  canvas.addEventListener("pointerleave", () => put(readout));
  canvas.addEventListener("wheel", onWheel, { passive: false });
  canvas.addEventListener("keydown", onKey);
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

  const legend = (kind, text) => el("span", { class: `legend ${kind}` }, text);
  const keys = [
    legend("curve", "How unusual"),
    level,
    legend("odd", "Event"),
    footage.unread.length > 0 && legend("unread", "Not watched"),
  ];
  const zoomButtons = el(
    "span",
    { class: "zoom" },
    zoomOut,
    button("+", "Zoom in", () => zoom(0.4)),
    showAll,
  );
  put(
    section,
    el("div", { class: "timeline-bar" }, el("span", { class: "row" }, keys), readout, zoomButtons),
    canvas,
  );

  return {
    show(cards, threshold) {
      const events = cards.map(placed).filter(Boolean);
      Object.assign(state, { events: events.sort((a, b) => a.span[0] - b.span[0]), threshold });
      put(level, `Threshold ${number(threshold)}`);
      draw();
    },
    choose(card) {
      const event = (state.chosen = placed(card) || null);
      const hidden = event && (event.span[1] < view.start || event.span[0] > view.start + view.length);
      panTo(hidden ? event.span[0] - view.length / 2 : view.start);
    },
  };
};
