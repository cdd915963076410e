// Which cards the choices select: events are filtered here, and questions go to the server.
import { get, served } from "./api.js";
import { isSeen, keyOf, library } from "./library.js";

const STATUS = {
  new: (card) => !isSeen(card),
  reviewed: (card) => card.reviewed,
  important: (card) => card.kept,
  usual: (card) => card.usual,
  noted: (card) => card.note,
};
const byTime = (a, b) => a.order - b.order;
const ORDERS = { score: (a, b) => b.score - a.score, time: byTime, newest: (a, b) => byTime(b, a) };

export const isQuestion = (choices) => served && Boolean(choices.area || choices.like || choices.show);
export const usualOrder = () => (library.overview.live ? "newest" : "score");

/** Seconds since 1970 of a time on a camera's clock. */
const seconds = (time) => Date.parse(`${time.slice(0, 19)}Z`) / 1000;

function accepts(card, { camera, label, reason, zone, status, from, to }) {
  const began = (from || to) && card.time_of_day ? seconds(card.time_of_day) : NaN;
  return (
    (!camera || card.camera === camera) &&
    (!label || card.label === label) &&
    (!reason || card.cue === reason) &&
    (!zone || card.zones?.includes(zone)) &&
    (!STATUS[status] || STATUS[status](card)) &&
    (!from || began + card.length >= seconds(from)) &&
    (!to || began < seconds(to))
  );
}

/** `open(card)` is true for the card that is being looked at, which a verdict must not whisk away. */
export function selectEvents(cards, choices, open) {
  const selected = cards.filter((card) => accepts(card, open(card) ? { ...choices, status: null } : choices));
  return selected.sort(ORDERS[choices.order] ?? ORDERS[usualOrder()]);
}

let last = {};

/** Resolves to {cards, total, notes}. The last answer is kept, so that opening a match asks nothing again. */
export async function answer({ camera, area, changed, like, label, reason, zone, from, to }, limit) {
  const query = { camera, area, changed, like, label, reason, zone, from, to, limit };
  if (last.query !== JSON.stringify(query)) last = { query: JSON.stringify(query), reply: get("find", query, 60) };
  try {
    const { cards, total, notes } = await last.reply;
    return { total, notes, cards: cards.map((card) => library.events.get(keyOf(card)) ?? card) };
  } catch (error) {
    last = {};
    throw error;
  }
}
