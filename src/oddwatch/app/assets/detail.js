// The open card: its player, verdicts and reasons. On a narrow screen it is a sheet over the page.
import { choose, NO_CARD, NO_QUESTION } from "./address.js";
import { get, mediaUrl, served } from "./api.js";
import { button, byId, changes, el, narrow, put } from "./dom.js";
import { isExportable, openExport } from "./export.js";
import { keyOf, library } from "./library.js";
import { player } from "./player.js";
import { verdictPanel } from "./verdicts.js";
import { whyPanel } from "./why.js";
import { length, position, sentence, when } from "./words.js";

const DOUBLE_TAP = 600; // milliseconds for which a new sheet takes no taps

function moreLike(card) {
  const like = card.kind === "event" ? card.id : `v${card.id}`;
  const unfiltered = { label: null, reason: null, zone: null, from: null, to: null };
  choose({ ...NO_CARD, ...NO_QUESTION, ...unfiltered, like, camera: card.camera });
}

function openEvent({ camera, event }) {
  choose({ ...NO_CARD, ...NO_QUESTION, camera, event });
}

const canCompare = (card) => served && ["event", "visit"].includes(card.kind);

function facts(card, details) {
  const camera = library.cameras.get(card.camera);
  const places = details?.parts.map((part) => `${part.file} at ${position(part.start)}`) ?? [];
  const words = [
    card.kind === "event" && `Event ${card.id}`,
    library.cameras.size > 1 && card.camera,
    card.time_of_day && when(card),
    length(card),
    !camera.live && places.join(", then "),
    ...(card.zones ?? []),
  ];
  const download = (href, text) => href && el("a", { href: mediaUrl(href), download: true }, text);
  return [
    el("h3", {}, sentence(card.reason)),
    el("p", { class: "quiet" }, words.filter(Boolean).join(" · ")),
    details?.clip && details.note && el("p", { class: "quiet" }, details.note),
    !served && card.note && el("p", {}, `Note: ${card.note}`),
    el(
      "p",
      { class: "row links" },
      canCompare(card) && button("More like this", () => moreLike(card), { class: "link" }),
      served && isExportable(card) && button("Export", () => openExport([card], card), { class: "link" }),
      card.event && button(`Open event ${card.event}`, () => openEvent(card), { class: "link" }),
      download(details?.clip, "Download clip"),
      details?.cuts?.map((href) => download(href, "Original cut")),
      camera.report && el("a", { href: `${camera.report}#event=${card.id}` }, `Open in the report of ${card.camera}`),
    ),
  ];
}

/** `onStep(by)` asks for the next or previous card, and `onClose()` for the sheet to be shut. */
export function detailPanel({ onStep, onClose }) {
  const [aside, about, why] = ["detail", "about", "why"].map(byId);
  const video = player(() => byId("play-on").checked && onStep(1));
  const verdicts = verdictPanel((ticked) => keyOf(ticked) === keyOf(card) && onStep(1));
  const isOther = changes();
  let [card, details, playing] = [null, null, false];
  about.before(video.element);
  about.after(verdicts.element);
  byId("previous").onclick = () => onStep(-1);
  byId("next").onclick = () => onStep(1);
  byId("close").onclick = onClose;

  function setSheet(open) {
    if (open === aside.classList.contains("open")) return;
    aside.classList.toggle("open", open);
    for (const other of document.querySelectorAll("#content > :not(#review), main > header, #events")) other.inert = open;
    if (!open) return video.pause();
    aside.focus();
    aside.classList.add("settling");
    setTimeout(() => aside.classList.remove("settling"), DOUBLE_TAP);
  }

  async function load(wanted, play) {
    video.show(wanted, (details = null), false);
    put(why);
    try {
      const loaded = wanted.details ?? (await get(`cards/${wanted.id}`, { camera: wanted.camera }));
      if (!loaded || !card || keyOf(card) !== keyOf(wanted)) return;
      details = loaded;
      video.show(card, details, play);
      put(why, whyPanel(card, details));
      put(about, facts(card, details));
    } catch (error) {
      if (!card || keyOf(card) !== keyOf(wanted)) return;
      const again = button("Try again", () => load(card, true));
      put(why, el("p", { class: "notice" }, `This cannot play just now: ${error.message}. `, again));
    }
  }

  return {
    /** `asked` is false when the page chose the card by itself; then nothing plays or opens. */
    show(shown, asked, index, total) {
      const changed = shown !== card;
      card = shown;
      aside.hidden = !card;
      setSheet(Boolean(card) && asked && narrow.matches);
      const other = isOther(card && [keyOf(card), card.open, card.picture]);
      if (!card) return video.pause();
      if (other || (asked && !playing)) load(card, asked);
      playing = asked;
      if (changed) put(about, facts(card, details));
      verdicts.element.hidden = !served || card.kind !== "event";
      verdicts.show(card);
      put(byId("counter"), index >= 0 && `${(index + 1).toLocaleString("en")} of ${total.toLocaleString("en")}`);
      [byId("previous").disabled, byId("next").disabled] = [index <= 0, index >= total - 1];
    },
    /** What a key does for the open card, if anything. */
    action(key) {
      if (!card || (narrow.matches && !aside.classList.contains("open"))) return null;
      if (key === "m") return canCompare(card) && (() => moreLike(card));
      return !verdicts.element.hidden && verdicts.keys[key];
    },
  };
}
