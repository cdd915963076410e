// The top of the page: what it is about, the figures, the warnings, and an archive's cameras.
import { served } from "./api.js";
import { byId, changes, el, put } from "./dom.js";
import { isSeen, library, timeToWatch } from "./library.js";
import { clock, count, duration } from "./words.js";

const HEADINGS = {
  unread: "Footage that could not be judged, and may hold events",
  short: "Too little footage to judge",
  note: "About these results",
  skipped: "Files that are not footage",
};
const [otherWarnings, otherCameras] = [changes(), changes()];
const total = (cameras, name) => cameras.reduce((sum, camera) => sum + camera[name], 0);

function subtitle(cameras) {
  const periods = cameras.flatMap((camera) => camera.period ?? []).map(clock).sort();
  const [first, last] = [periods[0], periods.at(-1)];
  const zones = cameras.flatMap((camera) => camera.zones);
  return [
    cameras.length > 1 && count(cameras.length, "camera"),
    total(cameras, "files") > 1 && count(total(cameras, "files"), "file"),
    first && `${first} to ${last.replace(`${first.slice(0, 10)} `, "")}`,
    cameras.some((camera) => camera.method === "paper") && "The paper's method",
    zones.length > 0 && `${count(zones.length, "zone applies", "zones apply")}`,
  ];
}

function showWarnings(cameras) {
  const all = cameras.flatMap(({ name, warnings }) =>
    warnings.map(({ kind, text }) => ({ kind, text: cameras.length > 1 ? `${name}: ${text}` : text })),
  );
  if (!otherWarnings(all)) return;
  const notice = ([kind, heading]) => {
    const lines = all.filter((warning) => warning.kind === kind).map(({ text }) => el("li", {}, text));
    const summary = el("summary", {}, heading, lines.length > 1 && ` (${lines.length})`);
    const open = lines.length <= 4 && kind !== "skipped";
    return lines.length > 0 && el("details", { class: `notice ${kind}`, open }, summary, el("ul", {}, lines));
  };
  put(byId("warnings"), Object.entries(HEADINGS).map(notice));
}

function showCameras(cameras, events) {
  const found = new Map();
  for (const { camera } of events) found.set(camera, (found.get(camera) ?? 0) + 1);
  const rows = cameras.map(({ name, report, seconds, conclusive }) => [
    [name, report ?? `#${new URLSearchParams({ camera: name })}`],
    duration(seconds),
    String(found.get(name) ?? 0),
    conclusive ? "all" : seconds ? "in part" : "failed",
  ]);
  byId("cameras").hidden = cameras.length < 2 || library.overview.live;
  if (!otherCameras(rows)) return;
  const row = ([[name, href], ...cells]) =>
    el("tr", {}, el("td", {}, el("a", { href }, name)), cells.map((cell) => el("td", {}, cell)));
  put(byId("camera-rows"), rows.map(row));
}

/** `camera` is the one that the page is narrowed to, if any; `events` are all those in view. */
export function showSummary(camera, events) {
  const { overview } = library;
  const cameras = camera ? [camera] : overview.cameras;
  const title = camera && overview.cameras.length > 1 ? camera.name : overview.title;
  document.title = `${title} · oddwatch`;
  put(byId("title"), title);
  if (!overview.live) put(byId("subtitle"), subtitle(cameras).filter(Boolean).join(" · "));
  const back = overview.index ?? (camera && overview.cameras.length > 1 && "#");
  put(byId("back"), back && el("a", { href: back }, "← All cameras"));
  // Cards stay compact for upright footage.
  const [width, height] = cameras.find((each) => each.size)?.size ?? [16, 9];
  document.body.style.setProperty("--view", Math.max(width / height, 1));
  byId("sign-out").hidden = !overview.guarded;

  const figure = (label, value, kind) => el("div", { class: kind }, el("dt", {}, label), el("dd", {}, value));
  const lost = total(cameras, "unwatched");
  const left = timeToWatch(events.filter((card) => !isSeen(card)), overview.margin);
  put(
    byId("figures"),
    !overview.live && figure("footage analysed", duration(total(cameras, "seconds"))),
    figure(events.length === 1 ? "event found" : "events found", events.length.toLocaleString("en"), events.length > 0 && "found"),
    figure("left to watch", duration(left), "left"),
    !overview.live && lost > 0 && figure("not watched", duration(lost), "lost"),
  );
  showWarnings(cameras);
  showCameras(cameras, events);

  const link = (href, text) => href && el("a", { href }, text);
  put(byId("files"), events.length > 0 && [link(camera?.digest, "Watch all in one video"), link(camera?.table, "Spreadsheet")]);
  const command = el("code", {}, `oddwatch serve ${overview.folder}`);
  put(byId("more-ways"), !served && ["To ask the footage questions, keep verdicts and export a case, run ", command]);
}
