// What the page knows: the cameras, and a card for every event. It is kept current by asking what changed.
import { get } from "./api.js";

export const keyOf = ({ camera, kind, id }) => `${kind}-${id}-${camera}`;

const listeners = [];
let revision = null;

export const library = {
  overview: null,
  cameras: new Map(),
  events: new Map(),
  /** Rises whenever an event changes. */
  version: 0,

  onChange: (listener) => listeners.push(listener),

  /** The camera that the choices narrow the page to, if they do. */
  camera({ camera }) {
    return this.cameras.size === 1 ? this.overview.cameras[0] : this.cameras.get(camera);
  },

  async loadCameras() {
    this.overview = await get("overview");
    this.cameras = new Map(this.overview.cameras.map((camera) => [camera.name, camera]));
  },

  async loadEvents() {
    const news = await get("cards", { since: revision }, 60);
    const asked = revision;
    if (news.whole) this.events.clear();
    for (const card of news.cards) this.events.set(keyOf(card), card);
    for (const [camera, ids] of Object.entries(news.gone))
      for (const id of ids) this.events.delete(keyOf({ camera, kind: "event", id }));
    revision = news.revision;
    if (asked && !news.whole && this.events.size !== news.total) {
      revision = null; // some were deleted, which leaves no trace to ask for
      return this.loadEvents();
    }
    if (news.whole || news.cards.length || Object.keys(news.gone).length) this.changed();
  },

  changed() {
    this.version++;
    for (const listener of listeners) listener();
  },
};

export const isSeen = (card) => Boolean(card.reviewed || card.usual);

/** Seconds that it takes to watch the cards, with overlaps counted once. */
export function timeToWatch(cards, margin) {
  const reached = new Map();
  let total = 0;
  for (const card of [...cards].sort((a, b) => a.start - b.start)) {
    const source = `${card.camera}/${card.source}`;
    const [from, to] = [card.start - margin, card.start + card.length + margin];
    total += Math.max(0, to - Math.max(from, reached.get(source) ?? 0));
    reached.set(source, Math.max(to, reached.get(source) ?? 0));
  }
  return total;
}
