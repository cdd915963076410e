// Reads the report's data and connects its parts.
"use strict";

(() => {
  const { el, put, duration } = oddwatch;
  const part = (id) => document.getElementById(id);
  const data = JSON.parse(part("data").textContent);
  const footage = oddwatch.footage(data);
  let [listed, chosen, card] = [[], null, null];

  for (const event of data.events) {
    const { original, label } = footage.byName.get(event.source);
    Object.assign(event.media, {
      view: data.view,
      original,
      label,
      tags: event.weaker ? ["below threshold"] : [],
    });
    event.span = footage.span(event);
  }

  function showFigures() {
    const events = data.events.filter((event) => !event.weaker);
    const toWatch = footage.covered(events.map(({ span }) => [span[0] - data.margin, span[1] + data.margin]));
    const figure = (label, value, kind) =>
      el("div", { class: kind }, el("dt", {}, label), el("dd", {}, value));
    const unread = footage.covered(footage.unread);
    put(
      part("figures"),
      figure("footage analysed", duration(footage.total - unread)),
      figure(
        events.length === 1 ? "event found" : "events found",
        events.length.toLocaleString("en"),
        events.length > 0 && "found",
      ),
      figure("left to watch", duration(toWatch)),
      unread > 0 && figure("not read", duration(unread), "lost"),
    );
    if (!footage.total) return;
    const [first, last] = [footage.at(0), footage.at(footage.total)];
    const until = last.date === first.date ? last.clock : `${last.date} ${last.clock}`;
    const period = first.date && last.date && `${first.date} ${first.clock} to ${until} ${data.zone}`.trim();
    const files = footage.sources.length > 1 && oddwatch.count(footage.sources.length, "file");
    put(
      part("period"),
      [files, period].filter(Boolean).map((text) => `${text} · `),
    );
  }

  function choose(event, asked = true) {
    if (asked || event !== chosen) detail.show(event, asked);
    chosen = event;
    detail.setPlace(listed.indexOf(event), listed.length);
    timeline?.choose(event);
    card = list.choose(event);
  }

  function step(by) {
    const event = listed[listed.indexOf(chosen) + by];
    if (!event) return;
    const onCard = document.activeElement === card;
    choose(event);
    if (onCard) card.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  }

  function onListed(events, threshold, event = null) {
    listed = events;
    timeline?.show(events, threshold);
    choose(event, false);
  }

  /** report.html#event-7 opens that event. */
  function followLink() {
    const event = listed.find(({ id }) => location.hash === `#event-${id}`);
    if (!event) return;
    choose(event);
    card.scrollIntoView({ block: "nearest" });
  }

  function onKey(press) {
    if (press.key === "Escape") return detail.close();
    if (press.defaultPrevented || press.ctrlKey || press.metaKey || press.altKey) return;
    if (press.target.closest('select, textarea, input[type="text"]')) return;
    const arrows = !press.target.closest('video, input[type="range"]') && { ArrowRight: 1, ArrowLeft: -1 };
    const by = { j: 1, k: -1, ...arrows }[press.key];
    if (!by) return;
    press.preventDefault();
    step(by);
  }

  const scored = footage.total > 0 && data.threshold !== null;
  const timeline = scored ? oddwatch.timeline(part("timeline"), data, footage, choose) : null;
  const detail = oddwatch.detail(part("detail"), footage, { onStep: step, onClose: () => card?.focus() });
  const list = oddwatch.eventList(part("events"), data, { onOpen: choose, onChange: onListed });

  // Cards stay compact for upright phone footage; the player makes room for the clip's caption.
  const shape = data.size[0] / data.size[1];
  document.body.style.setProperty("--view", Math.max(shape, 1));
  document.body.style.setProperty("--clip", data.size[0] / (data.size[1] + data.caption));
  part("timeline").hidden = !scored;
  showFigures();
  list.refresh();
  followLink();
  window.addEventListener("hashchange", followLink);
  if (data.learned) oddwatch.showLearned(part("learned"), data);
  if (data.view) {
    part("zones").hidden = false;
    put(
      part("zones").querySelector(".panel"),
      oddwatch.zoneDrawer({ url: data.view, size: data.size, zones: data.zones }),
    );
  }
  document.addEventListener("keydown", onKey);
})();
