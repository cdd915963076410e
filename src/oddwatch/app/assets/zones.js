// The dialog for a camera's zones, drawn by pointer or keyboard, and for a live camera's sensitivity.
import { send, served } from "./api.js";
import { dialog } from "./dialog.js";
import { button, clamp, el, put, svg } from "./dom.js";
import { library } from "./library.js";
import { pointOn, scene, zoneMark } from "./scene.js";

const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HELP = "Click or tap each corner. By keyboard: arrows move, Space sets a corner, Enter finishes.";
const MODES = { watch: "Watch only here", ignore: "Ignore", bed: "Bed or sofa" };
const SMALLEST = 0.0005; // of the picture

// A JSON string is a TOML string too, except that TOML also forbids a bare DEL.
const quoted = (text) => JSON.stringify(text).replaceAll("\x7f", "\\u007f");

const settingsText = (zones) =>
  zones
    .map(({ name, mode, polygon }) => {
      const corners = polygon.map(([x, y]) => `[${x}, ${y}]`).join(", ");
      return `[[zones]]\nname = ${quoted(name)}\nmode = "${mode}"\npolygon = [${corners}]\n`;
    })
    .join("\n");

/** Whether the corners enclose anything: three clicks on one spot or in one line do not. */
function encloses([first, ...others]) {
  const sides = others.map(([x, y]) => [x - first[0], y - first[1]]);
  const triangles = sides.slice(1).map(([x, y], i) => Math.abs(x * sides[i][1] - y * sides[i][0]) / 2);
  return triangles.reduce((sum, area) => sum + area, 0) >= SMALLEST;
}

const modeSelect = (mode, label, onchange) =>
  el(
    "select",
    { "aria-label": label, onchange: ({ target }) => onchange(target.value) },
    Object.entries(MODES).map(([value, text]) => el("option", { value, selected: value === mode }, text)),
  );

/** Returns {element, zones(), unfinished(), set(zones)}. `onChange()` is called for every edit. */
function zoneDrawer({ view, size }, onChange) {
  let [zones, corners, cursor, mode] = [[], [], [0.5, 0.5], "watch"];
  const layer = svg("g");
  const picture = scene({ url: view, size, label: "The camera's view" }, layer);
  const name = el("input", { type: "text", placeholder: "driveway", maxlength: 100 });
  const finishButton = button("Finish zone", finish);
  const undoButton = button("Undo corner", undo);
  const list = el("div", { class: "zone-list" });

  function draw() {
    const dot = ([x, y], kind) => svg("circle", { class: `mark ${kind}`, cx: x * size[0], cy: y * size[1], r: size[0] / 130 });
    put(
      layer,
      zones.map((zone) => zoneMark(zone.polygon, zone.mode, size)),
      zoneMark(corners, `${mode} draft`, size),
      corners.map((corner) => dot(corner, "corner")),
      dot(cursor, "cursor"),
    );
    [finishButton.disabled, undoButton.disabled] = [!encloses(corners), !corners.length];
    onChange();
  }

  function set(given) {
    zones = structuredClone(given);
    const row = (zone) =>
      el(
        "div",
        { class: "row" },
        el("b", {}, zone.name),
        modeSelect(zone.mode, `Mode of ${zone.name}`, (value) => draw((zone.mode = value))),
        button("Remove", () => set(zones.filter((other) => other !== zone)), { "aria-label": `Remove ${zone.name}` }),
      );
    put(list, zones.map(row));
    draw();
  }

  function finish() {
    if (!encloses(corners)) return;
    const zone = { name: name.value.trim() || `zone ${zones.length + 1}`, mode, polygon: corners };
    [corners, name.value] = [[], ""];
    set([...zones, zone]);
  }

  function undo() {
    draw(corners.pop());
  }

  function moveTo(point, setCorner) {
    cursor = point.map((value) => Number(clamp(value, 0, 1).toFixed(3)));
    if (setCorner) corners.push(cursor);
    draw();
  }

  function onkeydown(press) {
    const actions = { " ": () => moveTo(cursor, true), Enter: finish, Backspace: undo };
    const step = press.shiftKey ? 0.1 : 0.02;
    if (MOVES[press.key]) moveTo(cursor.map((value, i) => value + step * MOVES[press.key][i]));
    else if (actions[press.key]) actions[press.key]();
    else return;
    press.preventDefault();
  }

  const onclick = (click) => moveTo(pointOn(picture, click, size), true);
  const newMode = modeSelect(mode, "Mode of the new zone", (value) => draw((mode = value)));
  const element = el(
    "div",
    { class: "zone-drawer" },
    el("div", { class: "canvas", tabindex: 0, role: "application", "aria-label": HELP, onclick, onkeydown }, picture),
    el(
      "div",
      { class: "zone-form" },
      el("p", { class: "quiet" }, HELP),
      el("div", { class: "row" }, el("label", {}, "Name", name), el("label", {}, "Mode", newMode)),
      el("div", { class: "row" }, finishButton, undoButton),
      list,
    ),
  );
  return { element, set, finish, zones: () => zones, unfinished: () => corners.length > 0 };
}

/** report.html can save nothing, so it gives the text for a settings file. */
function textForm(camera, body) {
  const text = el("textarea", { readonly: true, rows: 6, onfocus: () => text.select() });
  const drawer = zoneDrawer(camera, () => (text.value = settingsText(drawer.zones())));
  const how = ["Save this as ", el("code", {}, "camera.toml"), " and scan again with ", el("code", {}, "--config camera.toml")];
  put(body, drawer.element, el("label", {}, el("span", {}, how), text));
  drawer.set(camera.zones);
}

function savingForm(camera, body, attempt) {
  let saved = { zones: camera.zones, sensitivity: camera.sensitivity };
  let everSaved = false;
  const state = el("span", { class: "quiet", role: "status" });
  const level = el("b");
  const slider = el("input", { type: "range", min: 0, max: 10, step: 0.5, value: saved.sensitivity, oninput: describe });
  const drawer = zoneDrawer(camera, describe);
  const saveButton = button("Save", save, { class: "primary" });
  const newZones = () => JSON.stringify(drawer.zones()) !== JSON.stringify(saved.zones);
  const newLevel = () => camera.live && slider.value !== slider.defaultValue;

  function describe() {
    const edited = newZones() || newLevel() || drawer.unfinished();
    put(level, slider.value);
    put(state, edited ? "Not saved yet" : everSaved && "Saved");
    saveButton.disabled = !edited;
  }

  async function request() {
    drawer.finish();
    if (drawer.unfinished()) throw new Error("a zone needs three corners that enclose something");
    const change = {
      ...(newZones() && { zones: drawer.zones(), previous_zones: saved.zones }),
      ...(newLevel() && { sensitivity: Number(slider.value) }),
    };
    try {
      saved = await send("PATCH", `cameras/${encodeURIComponent(camera.name)}`, { body: change, patience: 600 });
    } catch (error) {
      if (error.status === 409) await takeInOthers();
      throw error;
    }
    [everSaved, slider.defaultValue] = [true, slider.value];
    await library.loadCameras();
    await library.loadEvents();
    library.changed();
  }

  /** Shows the zones that were saved elsewhere, with those drawn here added to them. */
  async function takeInOthers() {
    await library.loadCameras();
    const known = saved.zones.map((zone) => JSON.stringify(zone.polygon));
    const drawn = drawer.zones().filter((zone) => !known.includes(JSON.stringify(zone.polygon)));
    saved = { ...saved, zones: library.cameras.get(camera.name).zones };
    drawer.set([...saved.zones, ...drawn]);
  }

  async function save() {
    await attempt("Not saved", request);
    describe();
  }

  const sensitivity = el("label", {}, el("span", {}, "Sensitivity ", level, " (higher finds more)"), slider);
  put(body, drawer.element, camera.live && sensitivity, el("div", { class: "row" }, saveButton, state));
  drawer.set(saved.zones);
}

export function openZones(name) {
  const { body, attempt } = dialog(`Zones of ${name}`);
  if (served) savingForm(library.cameras.get(name), body, attempt);
  else textForm(library.cameras.get(name), body);
}
