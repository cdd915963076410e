// The chosen event: its player and its "why". On a narrow screen it is a sheet over the page.
"use strict";

/** Fills `aside`. `onStep(by)` asks for the next or previous event; `onClose` says that the sheet has shut. */
oddwatch.detail = (aside, footage, { onStep, onClose }) => {
  const { el, put } = oddwatch;
  const narrow = matchMedia("(max-width: 899px)");
  const playOn = el("input", { type: "checkbox", id: "play-on" });
  const player = oddwatch.player(() => playOn.checked && onStep(1));
  const button = (id, text, label, onclick) =>
    el("button", { id, type: "button", "aria-label": label, title: label, onclick }, text);
  const previous = button("previous", "←", "Previous event (left arrow or K)", () => onStep(-1));
  const next = button("next", "→", "Next event (right arrow or J)", () => onStep(1));
  const [counter, about, why] = [
    el("span", { class: "quiet", id: "counter" }),
    el("div", { class: "about" }),
    el("div"),
  ];

  function setSheet(open) {
    aside.classList.toggle("open", open);
    for (const other of document.querySelectorAll("main > :not(#review), #events")) other.inert = open;
    if (open && !aside.contains(document.activeElement)) aside.focus();
  }

  function close() {
    if (!aside.classList.contains("open")) return;
    setSheet(false);
    player.pause();
    onClose();
  }

  function describe(event) {
    const { media } = event;
    const places = event.parts.map((part) => {
      const times = `${oddwatch.position(part.start)}–${oddwatch.position(part.end)}`;
      return `${footage.byName.get(part.source).label} at ${times}`;
    });
    const facts = [
      !event.weaker && `Event ${event.id}`,
      event.time_of_day && oddwatch.when(event),
      places.join(", then "),
      ...event.zones,
    ];
    const link = (href, text) => el("a", { href, download: true }, text);
    const cuts = (media.evidence || []).map((href) => link(href, "Original cut"));
    return [
      el(
        "div",
        { class: "row spread" },
        el("h3", {}, oddwatch.sentence(event.reason)),
        el("b", { class: "score" }, `Score ${oddwatch.score(event.score)}`),
      ),
      el(
        "p",
        { class: "quiet facts" },
        el("span", {}, facts.filter(Boolean).join(" · ")),
        media.clip && link(media.clip, "Clip"),
        cuts,
      ),
      media.clip && media.note && el("p", { class: "quiet" }, media.note),
    ];
  }

  narrow.addEventListener("change", close);
  const bar = [
    previous,
    next,
    counter,
    el("label", { class: "check" }, playOn, "Play on"),
    button("close", "Close", "Close (Escape)", close),
  ];
  put(aside, el("div", { class: "detail-bar" }, bar), player.element, about, why);

  return {
    close,
    /** `asked` is false when the page chose the event by itself; then nothing plays or opens. */
    show(event, asked) {
      aside.hidden = !event;
      if (!event) return player.pause();
      player.show(event, event.media, asked);
      put(about, describe(event));
      put(why, oddwatch.whyPanel(event, event.media));
      if (asked && narrow.matches) setSheet(true);
    },
    setPlace(index, length) {
      put(counter, `${(index + 1).toLocaleString("en")} of ${length.toLocaleString("en")}`);
      [previous.disabled, next.disabled] = [index <= 0, index >= length - 1];
    },
  };
};
