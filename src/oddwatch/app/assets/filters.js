// The row of filters, and the line that says which question the list answers.
import { choose, NO_CARD, NO_QUESTION } from "./address.js";
import { served } from "./api.js";
import { button, byId, changes, el, put } from "./dom.js";
import { library } from "./library.js";
import { isQuestion, usualOrder } from "./selection.js";
import { sentence } from "./words.js";

const STATUS = { new: "Not reviewed", reviewed: "Reviewed", important: "Important", usual: "Usual", noted: "With a note" };
const ORDERS = { score: "Strangest first", newest: "Newest first", time: "Oldest first" };
const NO_FILTERS = { label: null, reason: null, zone: null, status: null, from: null, to: null };
const differs = changes();

const named = (values, words = (value) => value) =>
  [...new Set(values)].filter(Boolean).sort().map((value) => [value, words(value)]);

function select(name, label, options, value, { any = "Any", also } = {}) {
  if (value && !options.some(([option]) => option === value)) options.push([value, value]);
  if (!options.length) return null;
  const all = [...(any ? [["", any]] : []), ...options];
  const onchange = ({ target }) => choose({ ...NO_CARD, ...also, [name]: target.value });
  const items = all.map(([option, text]) => el("option", { value: option, selected: option === value }, text));
  return el("label", {}, label, el("select", { id: name, autocomplete: "off", onchange }, items));
}

function time(name, label, value) {
  // Leaving the field commits it. A "change" comes with each digit, and would take the focus away.
  const commit = ({ target }) => target.value !== (value ?? "") && choose({ ...NO_CARD, [name]: target.value });
  const onkeydown = (press) => press.key === "Enter" && commit(press);
  const input = { id: name, type: "datetime-local", autocomplete: "off", value, onblur: commit, onkeydown };
  return el("label", { class: "time" }, label, el("input", input));
}

function question({ area, changed, like }) {
  if (like) return "The visits most like that one";
  return area && (changed ? "When the marked place changed for good" : "Who passed through the marked place");
}

function unfold(open) {
  byId("filter-toggle").setAttribute("aria-expanded", byId("filters").classList.toggle("open", open));
}
byId("filter-toggle").onclick = () => unfold(!byId("filters").classList.contains("open"));

/** `events` are the cards to which the filters apply. */
export function showFilters(choices, events) {
  const { overview, cameras } = library;
  const inView = library.camera(choices) ? [library.camera(choices)] : overview.cameras;
  const asking = isQuestion(choices);
  const labels = named([...events.map((card) => card.label), ...(asking ? overview.labels : [])], sentence);
  const reasons = named(events.map((card) => card.cue), (cue) => sentence(overview.reasons[cue] ?? cue));
  const watched = inView.flatMap((camera) => camera.zones).filter((zone) => zone.mode === "watch");
  const zones = named([...events.flatMap((card) => card.zones ?? []), ...watched.map((zone) => zone.name)]);
  const dated = inView.some((camera) => camera.period || camera.live);
  const { event, match, of, count, ...filters } = choices;
  if (!differs(filters, labels, reasons, zones, dated, [...cameras.keys()])) return;

  const focused = document.activeElement.closest("#filters [id]")?.id;
  const leaving = { area: null, changed: null, like: null, count: null };
  const visits = [["visits", "Every visit"]];
  put(
    byId("filters"),
    cameras.size > 1 && select("camera", "Camera", named(cameras.keys()), choices.camera, { any: "All", also: leaving }),
    served && !question(choices) && select("show", "Show", visits, choices.show, { any: "Events" }),
    !asking && select("status", "Verdict", Object.entries(STATUS), choices.status),
    select("label", "What", labels, choices.label),
    select("reason", "Reason", reasons, choices.reason),
    select("zone", "Zone", zones, choices.zone),
    !asking && select("order", "Order", Object.entries(ORDERS), choices.order ?? usualOrder(), { any: null }),
    dated && [time("from", "From", choices.from), time("to", "To", choices.to)],
  );
  byId(focused)?.focus();
  byId("filter-toggle").classList.toggle("undated", !dated);
  if (choices.from || choices.to) unfold(true);

  const narrowed = Object.keys(NO_FILTERS).some((name) => choices[name]);
  const clear = () => choose({ ...NO_CARD, ...NO_QUESTION, ...NO_FILTERS });
  put(byId("list-title"), (asking && (question(choices) || "Every visit")) || "Events");
  put(byId("clear"), (asking || narrowed) && button(asking ? "Back to events" : "Clear filters", clear));
}
