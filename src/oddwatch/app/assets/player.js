// Plays a card: its clip, or else the original with the box drawn over it, or else a clip cut on request.
import { get, mediaUrl, served } from "./api.js";
import { button, el, put } from "./dom.js";
import { library } from "./library.js";
import { boxMark, cardPicture, pathMark, scene } from "./scene.js";
import { position } from "./words.js";

function boxAt(track, time) {
  const next = track.findIndex((point) => point.time >= time);
  if (next < 1) return null;
  const [a, b] = [track[next - 1], track[next]];
  return a.box.map((value, i) => value + ((b.box[i] - value) * (time - a.time)) / (b.time - a.time));
}

/** The ways to play, best first. */
function ways({ parts, clip, original, cut }) {
  const [part, { margin }] = [parts[0], library.overview];
  const stretch = original && {
    url: `${mediaUrl(original)}#t=${Math.max(0, part.start - margin)},${part.end + margin}`,
    part,
    end: part.end + margin,
  };
  const made = cut && { url: mediaUrl(cut) };
  // One original holds only the first part of what crosses files.
  return [clip && { url: mediaUrl(clip) }, ...(parts.length > 1 ? [made, stretch] : [stretch, made])].filter(Boolean);
}

/** Returns {element, show(card, details, play), pause()}. `onEnded` is called when a card has played. */
export function player(onEnded) {
  const video = el("video", { controls: true, playsinline: true, preload: "none", onended: onEnded });
  const cover = el("div", { class: "player-cover" });
  const overlay = el("div", { class: "player-overlay" });
  let shown = null;
  video.muted = true;

  function load(url, play) {
    [video.hidden, cover.hidden] = [!url, Boolean(url)];
    put(overlay);
    if (url) video.src = url;
    else video.removeAttribute("src");
    video.load();
    // Moving on quickly interrupts play(), and real failures arrive as an "error" event.
    if (url && play) video.play().catch(() => {});
  }

  function explain(note, action) {
    const { card, details } = shown;
    const path = details && scene({ size: card.size }, pathMark(details.parts[0].track));
    path?.classList.add("clear");
    const picture = cardPicture(card, library.cameras.get(card.camera)?.view);
    put(cover, picture, path, note && el("p", {}, el("span", {}, note), action));
    load(null);
  }

  function show(card, details, play) {
    shown = { card, details, ways: details ? ways(details) : [] };
    video.poster = mediaUrl(card.picture ?? library.cameras.get(card.camera)?.view) ?? "";
    if (shown.ways.length) load(shown.ways[0].url, play);
    else explain(details && (details.note ?? "There is no footage of this."));
  }

  async function tryNext() {
    const failed = shown;
    const answers = !served || (await get("status").then(Boolean, () => false));
    if (shown !== failed) return;
    const { card, details } = shown;
    const again = button("Try again", () => show(card, details, true));
    if (!answers) return explain("oddwatch does not answer, so this cannot play just now.", again);
    shown.ways.shift();
    if (shown.ways.length) return load(shown.ways[0].url, true);
    const place = `${card.file} at ${position(card.start)}`;
    explain(`The footage has been moved or deleted, or this browser cannot play it. See ${place}.`, again);
  }

  function followSubject() {
    const part = shown.ways[0]?.part;
    if (!part) return;
    const box = boxAt(part.track, video.currentTime);
    put(overlay, box && scene({ size: part.size }, boxMark(box)));
    if (!video.paused) requestAnimationFrame(followSubject);
  }

  video.addEventListener("play", followSubject);
  video.addEventListener("seeked", () => video.paused && followSubject());
  video.addEventListener("error", tryNext);
  // A stretch of an original pauses at its end, where a clip ends.
  video.addEventListener("pause", () => !video.ended && video.currentTime >= shown.ways[0]?.end && onEnded());

  return { element: el("div", { class: "player" }, video, overlay, cover), show, pause: () => video.pause() };
}
