// Plays an event's clip. Without one it offers the original file, with the box drawn over it.
"use strict";

(() => {
  const { el, put } = oddwatch;
  const LEAD_IN = 2; // seconds of the original shown before and after the event

  function boxAt(track, time) {
    const next = track.findIndex((sighting) => sighting.time >= time);
    if (next < 1) return null;
    const [a, b] = [track[next - 1], track[next]];
    return a.box.map((value, i) => value + ((b.box[i] - value) * (time - a.time)) / (b.time - a.time));
  }

  /** Returns {element, show(event, media, play), pause()}. `onEnded` is called when a clip has played. */
  oddwatch.player = (onEnded = () => {}) => {
    const video = el("video", { controls: true, playsinline: true, preload: "none", onended: onEnded });
    const cover = el("div", { class: "player-cover" });
    const overlay = el("div", { class: "player-overlay" });
    let shown = null;
    video.muted = true;

    function load(url, play) {
      video.hidden = !url;
      cover.hidden = Boolean(url);
      put(overlay);
      if (url) video.src = url;
      else video.removeAttribute("src");
      video.load();
      // Moving on quickly interrupts play(), and real failures arrive as an "error" event.
      if (url && play) video.play().catch(() => {});
    }

    function explain(note, original) {
      const { event, media } = shown;
      const playOriginal = () => {
        shown.part = oddwatch.peakPart(event);
        load(`${original}#t=${Math.max(0, event.start - LEAD_IN)},${event.end + LEAD_IN}`, true);
        video.focus();
      };
      const button = original && el("button", { type: "button", onclick: playOriginal }, "Play the original");
      put(cover, oddwatch.eventPicture(event, media), el("p", {}, el("span", {}, note), button));
      load(null);
    }

    function followSubject() {
      if (!shown.part) return;
      const box = boxAt(shown.part.track, video.currentTime);
      put(overlay, box && oddwatch.scene({ size: shown.part.size }, oddwatch.boxMark(box)));
      if (!video.paused) requestAnimationFrame(followSubject);
    }

    video.addEventListener("play", followSubject);
    video.addEventListener("seeked", () => video.paused && followSubject());
    video.addEventListener("error", () => {
      const place = `${oddwatch.fileName(shown.event.source)} at ${oddwatch.position(shown.event.start)}`;
      explain(
        `The ${shown.part ? "original" : "clip"} is gone, or this browser cannot play it. See ${place}.`,
      );
    });

    return {
      element: el("div", { class: "player" }, video, overlay, cover),
      pause: () => video.pause(),
      show(event, media, play = true) {
        shown = { event, media };
        video.poster = media.thumbnail || "";
        if (media.clip) load(media.clip, play);
        else explain(media.note || "This event has no clip.", media.original);
      },
    };
  };
})();
