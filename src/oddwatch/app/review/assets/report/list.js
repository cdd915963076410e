// The cards, with their order, filters and slider. Cards are made a page at a time.
"use strict";

(() => {
  const { el, put, count } = oddwatch;
  const PAGE = 48;

  /** A drop-down of the values that `valuesOf` gives for any event; hidden if there is nothing to choose. */
  function filter(label, events, valuesOf, onchange) {
    const values = [...new Set(events.flatMap(valuesOf))].sort();
    const options = values.map((value) =>
      el("option", { value }, label === "Reason" ? oddwatch.sentence(value) : value),
    );
    const select = el(
      "select",
      { id: label.toLowerCase(), onchange },
      el("option", { value: "" }, "Any"),
      options,
    );
    const element = el("label", { hidden: !values.length }, label, select);
    return { element, accepts: (event) => !select.value || valuesOf(event).includes(select.value) };
  }

  function emptyState(found, allowed, candidates, complete) {
    const say = (heading, text) =>
      el("div", { class: "panel empty" }, el("h3", {}, heading), el("p", { class: "quiet" }, text));
    if (allowed) return say("No event matches", "Change the filters, or move the slider to show more.");
    if (found) return say("No events shown", "Move the slider to show more.");
    const more = candidates
      ? `Move the slider to look at the ${count(candidates, "moment")} that came closest.`
      : "Nothing came close to the threshold.";
    return say(complete ? "Nothing unusual found" : "No events, but see the warning above", more);
  }

  /** Appends to `section`. `onChange(events, threshold, event)` tells what is listed, and what to show now. */
  oddwatch.eventList = (section, data, { onOpen, onChange }) => {
    const ranked = [...data.events].sort((a, b) => b.score - a.score);
    const found = ranked.filter((event) => !event.weaker).length;
    const { folder, complete } = section.closest("main").dataset;
    const filters = [
      filter("Reason", ranked, (event) => [event.reason], refresh),
      filter("Zone", ranked, (event) => event.zones, refresh),
    ];
    const orders = [
      el("option", { value: "score" }, "Strangest first"),
      el("option", { value: "time" }, "By time"),
    ];
    const order = el("select", { id: "order", onchange: refresh }, orders);
    const slider = el("input", {
      id: "amount",
      type: "range",
      max: ranked.length,
      value: found,
      autocomplete: "off",
      oninput: refresh,
    });
    const [amount, hint] = [el("span", { id: "shown", role: "status" }), el("p", { class: "quiet" })];
    const [cards, empty] = [el("div", { class: "cards" }), el("div")];
    const earlier = el(
      "button",
      { type: "button", class: "more", onclick: () => showCards(first - PAGE, last) },
      "Show earlier",
    );
    const more = el("button", {
      type: "button",
      class: "more",
      onclick: () => showCards(first, last + PAGE),
    });
    let [listed, chosen, first, last] = [[], null, 0, 0];

    function card(event) {
      const element = oddwatch.eventCard(event, event.media, onOpen);
      element.setAttribute("aria-current", event === chosen);
      return element;
    }

    /** Widens the stretch of the list that has cards. Those that exist stay, and so keep the focus. */
    function showCards(from, to) {
      [from, to] = [Math.max(from, 0), Math.min(to, listed.length)];
      cards.prepend(...listed.slice(from, first).map(card));
      cards.append(...listed.slice(last, to).map(card));
      [first, last] = [from, to];
      [earlier.hidden, more.hidden] = [first === 0, last === listed.length];
      put(more, `Show more (${(listed.length - last).toLocaleString("en")} left)`);
    }

    function startAt(index) {
      put(cards);
      first = last = index - (index % PAGE);
      showCards(first, first + PAGE);
    }

    function refresh() {
      const allowed = ranked.slice(0, slider.valueAsNumber);
      listed = allowed.filter((event) => filters.every(({ accepts }) => accepts(event)));
      if (order.value === "time") listed.sort((a, b) => a.span[0] - b.span[0]);
      // Scores are stored rounded, so the threshold that keeps an event lies just under its score.
      const threshold =
        allowed.length === found
          ? data.threshold
          : Math.max((allowed.at(-1)?.score ?? ranked[0].score + 0.002) - 0.001, data.lowest);
      const command = el("code", {}, `oddwatch report RUN --threshold ${Math.ceil(threshold * 1e4) / 1e4}`);
      hint.hidden = allowed.length <= found;
      put(
        hint,
        "Events below the threshold have no clips. To make them: ",
        command,
        ` (RUN is the folder ${folder}).`,
      );
      put(amount, `Showing ${count(listed.length, "event")}`);
      put(empty, !listed.length && emptyState(found, allowed.length, ranked.length, complete === "true"));
      startAt(0);
      onChange(listed, threshold, listed.slice(first, last).includes(chosen) ? chosen : listed[0]);
    }

    const range = el("span", { class: "range" }, "Fewer", slider, "More");
    const controls = [
      el("label", {}, "Order", order),
      filters.map((f) => f.element),
      el("label", { class: "amount" }, amount, range),
    ];
    section.append(
      el("div", { class: "controls", hidden: !ranked.length }, controls),
      hint,
      earlier,
      cards,
      empty,
      more,
    );

    return {
      refresh,
      /** Marks an event's card, and returns it. */
      choose(event) {
        chosen = event;
        cards.querySelector('[aria-current="true"]')?.setAttribute("aria-current", false);
        const index = listed.indexOf(event);
        if (index < 0) return null;
        if (index < first - PAGE || index >= last + PAGE) startAt(index);
        else if (index < first) showCards(first - PAGE, last);
        else if (index >= last) showCards(first, last + PAGE);
        cards.children[index - first].setAttribute("aria-current", true);
        return cards.children[index - first];
      },
    };
  };
})();
