// Shows what the address asks for. Every control only changes the address, and this draws the result.
import { choose, chosen, isLinked, linkTo, NO_CARD, onChoice } from "./address.js";
import { applyAmount } from "./amount.js";
import { served } from "./api.js";
import { openAsk } from "./ask.js";
import { charts } from "./charts.js";
import { detailPanel } from "./detail.js";
import { toast } from "./dialog.js";
import { byId, changes, el, narrow, put } from "./dom.js";
import { openExport } from "./export.js";
import { showFilters } from "./filters.js";
import { keyOf, library } from "./library.js";
import { cardList } from "./list.js";
import { answer, isQuestion, selectEvents } from "./selection.js";
import { showSummary } from "./summary.js";
import { undo } from "./verdicts.js";
import { count } from "./words.js";
import { openZones } from "./zones.js";

const MATCHES = 192; // asked for at a time
const [otherList, otherLink] = [changes(), changes()];
let [listed, open, limit, latest] = [[], null, MATCHES, 0];

const list = cardList(openCard, () => draw((limit += MATCHES)));
const detail = detailPanel({ onStep: step, onClose: close });
const showCharts = charts(openCard);

const isAsked = ({ event, match } = chosen()) => Boolean(event || match);

function openCard(card) {
  choose(linkTo(card, library.cameras.size > 1), { replace: isAsked(), state: "card" });
}

function close() {
  if (!narrow.matches || !isAsked()) return;
  if (history.state === "card") history.back();
  else choose(NO_CARD, { replace: true });
}

function step(by) {
  const card = listed[listed.indexOf(open) + by];
  if (card) openCard(card);
}

function emptyWords(choices, events, cameras, notes) {
  if (notes?.length) return ["No match in what could be searched", notes.join(". ")];
  if (choices.changed) return ["Nothing changed there for good", "Draw the box more closely, or widen the times."];
  if (isQuestion(choices)) return ["Nothing matches", "Change the question or the filters."];
  if (events.length) return ["No event matches", "Change the filters to show more."];
  if (library.overview.live) return ["No events yet", "They appear here as they happen."];
  const conclusive = cameras.every((camera) => camera.conclusive);
  return [conclusive ? "Nothing unusual found" : "No events, but see the warning above"];
}

function say([heading, text] = []) {
  put(byId("empty"), el("h3", {}, heading), el("p", { class: "quiet" }, text)).hidden = !heading;
}

async function select(choices, cards) {
  if (!isQuestion(choices)) {
    const selected = selectEvents(cards, choices, (card) => isLinked(card, choices));
    return { cards: selected, total: selected.length };
  }
  const slow = setTimeout(() => say(["Searching…"]), 200);
  try {
    return await answer(choices, limit);
  } catch (error) {
    return { cards: [], total: 0, failure: ["The question was not answered", error.message] };
  } finally {
    clearTimeout(slow);
  }
}

async function draw() {
  const mine = ++latest;
  const choices = chosen();
  const { event, match, of, ...filters } = choices;
  const camera = library.camera(choices);
  const events = [...library.events.values()].filter((card) => !camera || card.camera === camera.name);
  const { cards, threshold } = applyAmount(isQuestion(choices) ? null : camera, events, choices);
  showSummary(camera, events);
  showFilters(choices, cards);
  byId("ask").hidden = !served || !library.overview.cameras.some((each) => each.view);
  byId("export").hidden = !served;
  byId("zones").hidden = !camera?.view || camera.live;

  const selection = await select(choices, cards);
  if (mine !== latest) return;
  const afresh = otherList(filters);
  listed = selection.cards;
  const linked = isAsked() && [...listed, ...events].find((card) => isLinked(card, choices));
  const kept = !afresh && open && listed.find((card) => keyOf(card) === keyOf(open));
  const hadFocus = document.activeElement.matches(".card") || (narrow.matches && !isAsked() && document.activeElement.closest("#detail"));
  open = linked || kept || listed[0] || null;
  list.show(selection, open, afresh);
  detail.show(open, Boolean(linked), listed.indexOf(open), selection.total);
  put(byId("shown"), isQuestion(choices) ? count(selection.total, "match", "matches") : count(selection.total, "event"));
  say(listed.length ? [] : (selection.failure ?? emptyWords(choices, events, camera ? [camera] : library.overview.cameras, selection.notes)));
  showCharts({ camera, choices, events, cards: listed, open, threshold: threshold ?? camera?.threshold });

  if (!otherLink(event, match, of)) return;
  if (isAsked() && !linked) toast("That is no longer here");
  if (linked) list.currentElement()?.scrollIntoView({ block: "nearest" });
  if (hadFocus) list.currentElement()?.focus({ preventScroll: true });
}

function onKey(press) {
  if (press.defaultPrevented || press.ctrlKey || press.metaKey || press.altKey) return;
  if (press.target.closest('dialog, select, textarea, input:not([type="checkbox"], [type="range"])')) return;
  const key = press.key.toLowerCase();
  const arrows = !press.target.closest('video, input[type="range"]') && { arrowright: 1, arrowleft: -1 };
  const by = { j: 1, k: -1, ...arrows }[key];
  const action = by ? () => step(by) : ({ escape: close, z: undo }[key] ?? detail.action(key));
  if (!action || (press.repeat && !by)) return;
  press.preventDefault();
  action();
}

export function startReview() {
  byId("ask").onclick = openAsk;
  byId("export").onclick = () => openExport(listed, open);
  byId("zones").onclick = () => openZones(library.camera(chosen()).name);
  document.addEventListener("keydown", onKey);
  narrow.addEventListener("change", draw);
  onChoice(draw);
  library.onChange(draw);
  return draw();
}
