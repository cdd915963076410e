// The list of events, and the dialog in which one is played, kept or taught as usual.
"use strict";

(() => {
  const { el, put, api } = oddwatch;
  const PAGE = 48;
  const byId = (id) => document.getElementById(id);
  let cards = new Map(); // by id: {text, element}
  let pages = 1;
  let latestRequest = 0;
  let opened = null; // the event in the dialog: {id, show}

  function media(event) {
    const base = `api/events/${event.id}`;
    const flags = { "Going on": event.open, Usual: event.usual, Kept: event.kept, "Found while learning": event.late };
    const note = event.open ? "The clip will be here when the event ends."
      : event.interrupted ? "oddwatch was stopped before it could write the clip."
      : event.late ? "This was found in the warm-up footage, which is not recorded." : undefined;
    return {
      // The snapshot is replaced by a better one when the event ends.
      thumbnail: event.snapshot && `${base}/snapshot.jpg?open=${event.open}`,
      clip: event.clip && `${base}/clip.mp4`,
      view: oddwatch.pictureUrl(event.camera, 640),
      tags: Object.keys(flags).filter((tag) => flags[tag]),
      note,
    };
  }

  function open(first) {
    const player = oddwatch.player();
    const dialog = oddwatch.dialog("", () => {
      player.pause();
      opened = null;
    });
    let shown = null;
    const toggle = (flag) =>
      dialog.attempt(async () => show(await api(`events/${first.id}`, "PATCH", { [flag]: !shown[flag] })));
    const usual = el("button", { type: "button", onclick: () => toggle("usual") });
    const keep = el("button", { type: "button", onclick: () => toggle("kept") });
    const [facts, effect, why] = [el("p", { class: "quiet" }), el("p", { class: "quiet", role: "status" }), el("div")];
    const watching = el("div", { class: "event-main" }, player.element, facts, el("div", { class: "row" }, usual, keep), effect);
    put(dialog.body, el("div", { class: "event" }, watching, why));

    function show(event) {
      if (!shown || shown.open !== event.open) {
        player.show(event, media(event));
        put(why, oddwatch.whyPanel(event, media(event)));
      }
      shown = event;
      const length = event.open ? "going on" : oddwatch.duration(oddwatch.length(event));
      put(dialog.heading, oddwatch.sentence(event.reason));
      put(facts, [event.camera, ...event.zones, oddwatch.when(event), length, `score ${event.score.toFixed(1)}`].join(" · "));
      put(usual, event.usual ? "Undo “This is usual”" : "This is usual").classList.toggle("primary", !event.usual);
      put(keep, event.kept ? "Stop keeping" : "Keep");
      put(effect, event.usual && "Events like this one, in this place, no longer raise an alarm. ", event.kept && "This event will not be deleted.");
    }
    show(first);
    opened = { id: first.id, show };
  }

  async function fetchEvents() {
    const query = new URLSearchParams({ limit: PAGE });
    if (byId("which-camera").value) query.set("camera", byId("which-camera").value);
    if (byId("which-events").value) query.set(byId("which-events").value, true);
    const events = [];
    for (let page = 0; page < pages && events.length === page * PAGE; page++) {
      if (page) query.set("before", events.at(-1).id);
      events.push(...(await api(`events?${query}`)));
    }
    return events;
  }

  /** Cards that did not change stay in place, so that focus and pictures do too. */
  function placeCards(events) {
    const [before, list] = [cards, document.querySelector("#events .cards")];
    cards = new Map();
    for (const event of events) {
      const text = JSON.stringify(event);
      const same = before.get(event.id)?.text === text;
      cards.set(event.id, same ? before.get(event.id) : { text, element: oddwatch.eventCard(event, media(event), open) });
      cards.get(event.id).element.classList.toggle("open", event.open);
    }
    for (const [id, card] of before) if (cards.get(id) !== card) card.element.remove();
    [...cards.values()].forEach(({ element }, place) => {
      if (list.children[place] !== element) list.insertBefore(element, list.children[place]);
    });
  }

  oddwatch.showEvents = async () => {
    const request = ++latestRequest;
    const events = await fetchEvents();
    if (request !== latestRequest) return;
    placeCards(events);
    const filtered = byId("which-camera").value || byId("which-events").value;
    put(byId("no-events"), filtered ? "No events match." : "No events yet. They appear here as they happen.").hidden = events.length > 0;
    byId("older").hidden = events.length < pages * PAGE;
    const current = events.find((event) => event.id === opened?.id);
    if (current) opened.show(current);
  };

  function showPages(count) {
    pages = count;
    oddwatch.showEvents();
  }
  byId("which-camera").onchange = byId("which-events").onchange = () => showPages(1);
  byId("older").onclick = () => showPages(pages + 1);
})();
