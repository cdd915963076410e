// The dialog that hands over events, or a range of time, as one folder in a zip file.
import { chosen } from "./address.js";
import { mediaUrl, send } from "./api.js";
import { dialog } from "./dialog.js";
import { button, el, put } from "./dom.js";
import { library } from "./library.js";
import { count } from "./words.js";

const MOST_EVENTS = 500;
const MARGIN = 5; // seconds

/** What is not an event is handed over as its stretch of the footage. */
export const isExportable = (card) =>
  card.kind === "event" || Boolean(card.time_of_day && !library.cameras.get(card.camera).live);

function stretchOf({ camera, time_of_day: time, length }) {
  const at = (seconds) => new Date(Date.parse(time) + seconds * 1000).toISOString();
  return { camera, from: at(-MARGIN), to: at(length + MARGIN) };
}

/** `listed` are the cards in the list, and `open` the one that is being looked at. */
export function openExport(listed, open) {
  const { body, attempt } = dialog("Export", "small");
  const choices = chosen();
  const events = listed.filter((card) => card.kind === "event");
  const important = [...library.events.values()].filter((card) => card.kept);
  const named = (cards) => () => ({ events: cards.map(({ camera, id }) => ({ camera, id })) });
  const [from, to] = ["from", "to"].map((name) => el("input", { type: "datetime-local", step: 1, value: choices[name] }));
  const range = () => {
    if (!from.value || !to.value) throw new Error("give both times");
    return { camera: choices.camera, from: from.value, to: to.value };
  };
  const fits = (cards) => cards.length > 0 && cards.length <= MOST_EVENTS;
  const options = [
    open?.kind === "event" && [`Event ${open.id}`, named([open])],
    open && open.kind !== "event" && isExportable(open) && ["The footage of the open card", () => stretchOf(open)],
    events.length > 1 && fits(events) && [`The ${count(events.length, "event")} in the list`, named(events)],
    fits(important) && [`The ${count(important.length, "important event")}`, named(important)],
    library.overview.cameras.some((camera) => camera.period || camera.live) && ["A range of time", range],
  ].filter(Boolean);
  const radios = options.map((_, index) => el("input", { type: "radio", name: "what", checked: !index }));
  from.oninput = to.oninput = () => (radios.at(-1).checked = true);
  const result = el("p", { role: "status" });

  async function start() {
    go.disabled = true;
    put(result, "Cutting the footage…");
    const worked = await attempt("Not exported", async () => {
      const request = options[radios.findIndex((radio) => radio.checked)][1]();
      const { url, name, notes } = await send("POST", "exports", { body: request, patience: 3600 });
      const link = el("a", { href: mediaUrl(url), download: name }, name);
      put(result, "Ready: ", link, notes.map((note) => el("span", { class: "notice" }, note)));
      link.click();
    });
    if (!worked) put(result);
    go.disabled = false;
  }

  const go = button("Export", start, { class: "primary", disabled: !options.length });
  put(
    body,
    el("p", { class: "quiet" }, "One folder with untouched cuts, boxed clips, stills and a summary to print."),
    options.map(([text], index) => el("label", { class: "check" }, radios[index], text)),
    options.at(-1)?.[1] === range && el("div", { class: "row" }, el("label", {}, "From", from), el("label", {}, "To", to)),
    el("div", { class: "row" }, go),
    result,
  );
}
