// One event, visit or change as a button in a list.
import { el } from "./dom.js";
import { isSeen, library } from "./library.js";
import { cardPicture } from "./scene.js";
import { length, sentence, when } from "./words.js";

export function cardElement(card, onOpen) {
  const flags = {
    Important: card.kept,
    Usual: card.usual,
    Reviewed: card.reviewed,
    Note: card.note,
    "Found while learning": card.late,
    "Below the threshold": card.kind === "weaker",
  };
  const tags = [card.label, ...(card.zones ?? []), ...Object.keys(flags).filter((flag) => flags[flag])];
  const where = library.cameras.size > 1 || library.overview.live ? card.camera : !card.time_of_day && card.file;
  return el(
    "button",
    {
      class: isSeen(card) ? "card seen" : "card",
      type: "button",
      "data-id": card.id,
      "data-kind": card.kind,
      onclick: () => onOpen(card),
    },
    el(
      "span",
      { class: "card-picture" },
      cardPicture(card, library.cameras.get(card.camera)?.view),
      el("span", { class: "badge length" }, length(card)),
    ),
    el("span", { class: "card-reason" }, sentence(card.reason)),
    el(
      "span",
      { class: "card-where" },
      el("span", { class: "card-time" }, when(card)),
      el("span", { class: "card-source", title: where }, where),
    ),
    el(
      "span",
      { class: "tags" },
      tags.map((tag) => tag && el("span", { class: tag === "Important" ? "tag important" : "tag" }, tag)),
    ),
  );
}
