// One event as a button in a list.
"use strict";

/**
 * `event` is an entry of events.json. `media` holds what there is to show of it, all optional:
 * URLs `thumbnail` (box drawn in), `clip`, `usual` (the view at a usual time), `view` (any picture of the
 * view) and `original` (the source file); `note`, why there is no clip; `label`, the source's name; and
 * `tags`, short words for the card.
 */
oddwatch.eventCard = (event, media, onOpen) => {
  const { el } = oddwatch;
  const files = event.parts.length > 1 ? ` +${event.parts.length - 1}` : "";
  const tags = [...(media.tags || []), ...event.zones];
  return el(
    "button",
    { class: "card", type: "button", "data-id": event.id, onclick: () => onOpen(event) },
    el(
      "span",
      { class: "card-picture" },
      oddwatch.eventPicture(event, media),
      el("span", { class: "badge score", title: "Score: higher is stranger" }, oddwatch.score(event.score)),
      el("span", { class: "badge length" }, oddwatch.duration(oddwatch.length(event))),
    ),
    el("span", { class: "card-reason" }, oddwatch.sentence(event.reason)),
    el(
      "span",
      { class: "card-where" },
      el("span", { class: "card-time" }, oddwatch.when(event)),
      el(
        "span",
        { class: "card-source", title: event.source },
        (media.label || oddwatch.fileName(event.source)) + files,
      ),
    ),
    tags.length > 0 &&
      el(
        "span",
        { class: "tags" },
        tags.map((tag) => el("span", { class: "tag" }, tag)),
      ),
  );
};
