// The dialog in which a box is drawn on the view, to ask who passed there or when it changed.
import { choose, chosen, NO_CARD, NO_QUESTION } from "./address.js";
import { dialog } from "./dialog.js";
import { button, clamp, el, put, svg } from "./dom.js";
import { library } from "./library.js";
import { boxMark, pointOn, scene } from "./scene.js";

const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HELP = "Drag a box round the ground where they would stand, or closely round the thing. By keyboard: arrows move it, with Shift they resize it.";
const SMALLEST = 0.01; // of the picture; less is a click

function boxDrawer(url, size, area, onChange) {
  const layer = svg("g");
  const picture = scene({ url, size, label: "The camera's view" }, layer);
  let anchor = null;

  function set(box) {
    area = box?.map((value) => Number(value.toFixed(3)));
    put(layer, area && boxMark(area.map((value, i) => value * size[i % 2])));
    onChange(area && Math.min(area[2], area[3]) >= SMALLEST ? area : null);
  }

  function onpointerdown(pointer) {
    anchor = pointOn(picture, pointer, size);
    pointer.currentTarget.setPointerCapture(pointer.pointerId);
  }

  function onpointermove(pointer) {
    if (!anchor) return;
    const point = pointOn(picture, pointer, size);
    set([...anchor.map((value, i) => Math.min(value, point[i])), ...anchor.map((value, i) => Math.abs(value - point[i]))]);
  }

  function onkeydown(press) {
    if (!MOVES[press.key]) return;
    press.preventDefault();
    const box = [...(area ?? [0.4, 0.4, 0.2, 0.2])];
    MOVES[press.key].forEach((step, i) => {
      if (press.shiftKey) box[i + 2] = clamp(box[i + 2] + 0.02 * step, 0.02, 1 - box[i]);
      else box[i] = clamp(box[i] + 0.02 * step, 0, 1 - box[i + 2]);
    });
    set(box);
  }

  set(area);
  const release = () => (anchor = null);
  const handlers = { onpointerdown, onpointermove, onpointerup: release, onpointercancel: release, onkeydown };
  return el("div", { class: "canvas drag", tabindex: 0, role: "application", "aria-label": HELP, ...handlers }, picture);
}

export function openAsk() {
  const { body, close } = dialog("Ask about a place");
  const choices = chosen();
  const cameras = library.overview.cameras.filter((camera) => camera.view);
  let camera = library.camera(choices) ?? cameras[0];
  let area = choices.area?.split(",").map(Number);

  const asker = (text, changed) =>
    button(text, () => {
      close();
      choose({ ...NO_CARD, ...NO_QUESTION, camera: camera.name, area: area.join(","), changed });
    }, { class: "primary" });
  const askers = [asker("Who passed through here?", null), asker("When did this change?", "true")];
  const canvas = el("div");
  // What was taken can be seen only in an early picture, and what was left only in a late one.
  const early = el("input", { type: "checkbox", onchange: draw });

  function draw() {
    const url = early.checked ? camera.first_view : camera.last_view;
    put(canvas, boxDrawer(url ?? camera.view, camera.size, area, (box) => {
      area = box;
      for (const element of askers) element.disabled = !box;
    }));
  }

  function onchange({ target }) {
    [camera, area] = [library.cameras.get(target.value), null];
    draw();
  }

  const options = cameras.map(({ name }) => el("option", { value: name, selected: name === camera.name }, name));
  put(
    body,
    cameras.length > 1 && el("label", {}, "Camera", el("select", { onchange }, options)),
    el("p", { class: "quiet" }, HELP),
    canvas,
    el("div", { class: "row" }, askers, el("label", { class: "check" }, early, "Show the scene as it was at first")),
  );
  draw();
}
