// Live cameras: each one's picture and state, and the switches for its alerts.
import { mediaUrl, send } from "./api.js";
import { toast } from "./dialog.js";
import { button, byId, changes, clamp, el, put, svg } from "./dom.js";
import { scene, zoneMark } from "./scene.js";
import { count, sentence } from "./words.js";
import { openZones } from "./zones.js";

const SLOW_PICTURE = 5000; // milliseconds after which a picture is asked for again
const SNOOZES = { 900: "15 minutes", 3600: "1 hour", 28800: "8 hours" };
const TROUBLE = { covered: "The camera sees nothing", frozen: "The picture does not change" };
const tiles = new Map();

function describe({ state, problem, learned, unusual }) {
  if (state === "learning") return ["learning", `Learning ${Math.floor(learned * 100)}%`];
  if (state !== "watching") return ["offline", sentence(state), sentence(problem ?? TROUBLE[state] ?? "")];
  return unusual ? ["unusual", "Unusual now"] : ["watching", "Watching"];
}

function alertState({ armed, snoozed_until: until }) {
  if (until) return `Snoozed until ${new Date(until).toLocaleTimeString([], { timeStyle: "short" })}`;
  return armed ? "Alerts on" : "Alerts off";
}

/** A menu whose first line is the present state. `names()` gives the cameras that it switches. */
function alertMenu(label, names) {
  const present = el("option", { value: "", hidden: true });
  const option = (change, text) => el("option", { value: JSON.stringify(change) }, text);
  async function onchange() {
    const body = JSON.parse(menu.value);
    menu.value = "";
    try {
      await Promise.all(names().map((name) => send("PATCH", `cameras/${name}`, { body })));
    } catch (error) {
      toast(`Not switched: ${error.message}`);
    }
  }
  const menu = el(
    "select",
    { "aria-label": label, onchange },
    present,
    option({ armed: true, snooze: 0 }, "Arm"),
    option({ armed: false, snooze: 0 }, "Disarm"),
    Object.entries(SNOOZES).map(([seconds, text]) => option({ snooze: Number(seconds) }, `Snooze for ${text}`)),
  );
  return { menu, show: (text) => present.text !== text && put(present, text) };
}

function makeTile(name) {
  let askedAt = null; // while a picture is on its way
  let late = false;
  const picture = el("img", { alt: `What ${name} sees`, hidden: true });
  const [zones, why] = [el("div"), el("p", { class: "camera-problem" })];
  const [state, dropped] = [el("span", { class: "state" }), el("span", { class: "camera-dropped" })];
  const settings = button("Zones", () => openZones(name), { "aria-label": `Zones of ${name}` });
  const alerts = alertMenu(`Alerts of ${name}`, () => [name]);
  const otherZones = changes();
  let falls = [];
  const down = el("p", { class: "camera-fall", role: "alert", hidden: true }, "Someone is on the floor", button("Acknowledge", acknowledge));
  const element = el(
    "article",
    { class: "camera", "data-name": name },
    el("div", { class: "camera-picture" }, picture, zones, why, dropped),
    down,
    el("div", { class: "camera-foot" }, el("h3", { title: name }, name), state, alerts.menu, settings),
  );
  picture.onload = () => ([askedAt, late, picture.hidden] = [null, false, false]);
  picture.onerror = () => ([askedAt, late, picture.hidden] = [null, true, true]);

  async function acknowledge() {
    try {
      await Promise.all(falls.map((id) => send("PATCH", `events/${id}`, { query: { camera: name }, body: { reviewed: true } })));
    } catch (error) {
      toast(`Not acknowledged: ${error.message}`);
    }
  }

  function fetchPicture(camera) {
    if (askedAt && Date.now() - askedAt > SLOW_PICTURE) [askedAt, late] = [null, true];
    // Every picture costs the machine that is watching, so only those that can be seen are fetched.
    const { top, bottom, width } = element.getBoundingClientRect();
    const moving = camera.state !== "offline" || picture.hidden;
    if (!camera.size || !moving || askedAt || bottom <= 0 || top >= innerHeight) return;
    askedAt = Date.now();
    const pixels = Math.round(clamp(width * devicePixelRatio, 64, 960));
    picture.src = mediaUrl(`api/cameras/${name}/picture.jpg?width=${pixels}&at=${askedAt}`);
  }

  function update(camera) {
    fetchPicture(camera);
    const [kind, words, problem = late && "The picture is not arriving"] = describe(camera);
    element.dataset.state = kind;
    put(state, words);
    put(why, problem).hidden = !problem;
    put(dropped, `${count(camera.dropped_frames, "frame")} dropped`).hidden = !camera.dropped_frames;
    falls = camera.fallen;
    down.hidden = !falls.length;
    alerts.show(alertState(camera));
    settings.disabled = !camera.size;
    if (!otherZones(camera.zones, camera.size) || !camera.size) return;
    const marks = svg("g", {}, camera.zones.map((zone) => zoneMark(zone.polygon, zone.mode, camera.size)));
    put(zones, scene({ size: camera.size, label: count(camera.zones.length, "zone") }, marks));
    put(settings, camera.zones.length ? `Zones (${camera.zones.length})` : "Zones");
  }
  return { element, update };
}

const everyCamera = alertMenu("Alerts of all cameras", () => [...tiles.keys()]);

export function showTiles(cameras) {
  const names = cameras.map((camera) => camera.name);
  if (String(names) !== String([...tiles.keys()])) {
    tiles.clear();
    for (const name of names) tiles.set(name, makeTile(name));
    put(byId("tiles"), [...tiles.values()].map((tile) => tile.element));
    put(byId("all-alerts"), names.length > 1 && everyCamera.menu);
  }
  for (const camera of cameras) tiles.get(camera.name).update(camera);
  const states = new Set(cameras.map(alertState));
  everyCamera.show(states.size === 1 ? [...states][0] : "Some alerts off");
}

export function liveSummary(cameras) {
  const counted = (state) => cameras.filter((camera) => camera.state === state).length;
  const states = ["learning", "offline", ...Object.keys(TROUBLE)];
  const others = states.filter(counted).map((state) => `, ${counted(state)} ${state}`);
  if (cameras.length === 1) return sentence(cameras[0].state);
  return `Watching ${others.length ? `${counted("watching")} of ` : ""}${cameras.length} cameras${others.join("")}`;
}
