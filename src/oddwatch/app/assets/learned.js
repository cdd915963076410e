// What the camera has learned: the map of usual activity and direction, and the dictionary's atoms.
import { mediaUrl } from "./api.js";
import { el, put, svg } from "./dom.js";
import { arrowMark, scene } from "./scene.js";
import { count } from "./words.js";

const FIRST_ATOMS = 24;

function activityMap({ activity, velocity }, url, size) {
  const [width, height] = [size[0] / activity[0].length, size[1] / activity.length];
  const busiest = Math.max(...activity.flat()) || 1;
  const cells = activity.flatMap((row, r) =>
    row.map((share, c) => ({
      x: c * width,
      y: r * height,
      share: share / busiest,
      velocity: velocity[r][c],
    })),
  );
  // A cell that has seldom seen movement has no usual direction to speak of.
  const busy = cells.filter((cell) => cell.share > 0.1);
  const speeds = busy.map((cell) => Math.hypot(...cell.velocity)).sort((a, b) => a - b);
  const brisk = Math.max(speeds[Math.floor(speeds.length * 0.8)] || 0, 0.03);
  const heat = ({ x, y, share }) =>
    share > 0 && svg("rect", { x, y, width, height, opacity: 0.55 * share ** 0.7 });
  const arrow = ({ x, y, velocity: moving }) => {
    const speed = Math.hypot(...moving);
    const [dx, dy] = moving.map((v) => (v / Math.max(speed, brisk)) * 0.7 * Math.min(width, height));
    const from = [x + (width - dx) / 2, y + (height - dy) / 2];
    return (
      speed > 0.25 * brisk && arrowMark(from, [dx, dy], 0.22 * Math.min(width, height), "plain")
    );
  };
  const layer = svg("g", { class: "heat", style: { filter: `blur(${height / 4}px)` } }, cells.map(heat));
  return scene(
    { url, size, label: "Map of usual activity and direction" },
    layer,
    busy.map(arrow),
  );
}

function atomTile({ number, use, strips }) {
  const strip = (src) => el("span", { class: "patch" }, el("img", { src: mediaUrl(src), alt: "", loading: "lazy" }));
  const caption = el(
    "figcaption",
    {},
    el("span", {}, `Atom ${number}`),
    el("b", {}, use < 0.001 ? "rare" : `${(100 * use).toFixed(use < 0.1 ? 1 : 0)}%`),
  );
  return el("figure", { class: "atom" }, el("div", {}, strips.map(strip)), caption);
}

function dictionary(atoms) {
  const pictured = atoms.filter((atom) => atom.strips.length);
  const grid = el("div", { class: "atoms" }, pictured.slice(0, FIRST_ATOMS).map(atomTile));
  const showRest = () => {
    grid.append(...pictured.slice(FIRST_ATOMS).map(atomTile));
    more.remove();
  };
  const more = el(
    "button",
    { type: "button", class: "more", onclick: showRest },
    `Show all ${pictured.length}`,
  );
  const unfetched = atoms.filter((atom) => atom.wanted && !atom.strips.length).length;
  const fetch = [
    `The patches of ${count(unfetched, "more atom")} were not fetched. To get them: `,
    el("code", {}, "oddwatch report RUN"),
  ];
  const note = unfetched
    ? fetch
    : !pictured.length && "Nothing has moved yet, so there are no patches to show.";
  return [grid, pictured.length > FIRST_ATOMS && more, note && el("p", { class: "quiet" }, note)].filter(
    Boolean,
  );
}

export const showLearned = (section, learned, { view, size }) => {
  const panel = (id, heading, text, content) =>
    el("div", { class: "panel", id }, el("h3", {}, heading), el("p", { class: "quiet" }, text), content);
  const where = "Bluer places see movement more often. Arrows show its usual direction and speed.";
  const what = "Each is an atom of the camera's dictionary, with its share of all that was seen.";
  put(
    section,
    panel("map", "Where things move", where, activityMap(learned, view, size)),
    panel("atoms", "What they usually do", what, dictionary(learned.atoms)),
  );
};
