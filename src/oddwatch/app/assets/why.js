// Why a card is there: its picture beside a usual one, in plain words, with the measurements folded away.
import { clamp, el, svg } from "./dom.js";
import { boxMark, scene } from "./scene.js";
import { count, number, score, sentence } from "./words.js";

/** A 3:2 window round a box, inside the picture. */
function cropAround([x, y, w, h], [width, height]) {
  const tall = Math.min(Math.max(h * 1.5, w, height * 0.36), height, width / 1.5);
  const wide = tall * 1.5;
  return [
    clamp(x + (w - wide) / 2, 0, width - wide),
    clamp(y + (h - tall) / 2, 0, height - tall),
    wide,
    tall,
  ];
}

function figure(kind, caption, url, box, size, ...marks) {
  const picture = scene({ url, size, crop: cropAround(box, size), label: caption }, marks);
  return el("figure", {}, el("figcaption", { class: `key ${kind}` }, caption), picture);
}

function pictures(card, { usual, usual_box: usualBox, before, after }) {
  const { box, size } = card;
  if (before)
    return [
      figure("usual", "Before", before, box, size, boxMark(box, "usual")),
      figure("odd", "After", after, box, size, boxMark(box)),
    ];
  if (!card.picture || !card.cue) return null;
  const none = usualBox ? "No picture of one is at hand." : "There is no usual visit to compare it with.";
  return [
    figure("odd", "What happened", card.picture, box, size, !card.boxed && boxMark(box)),
    usual
      ? figure("usual", "What is usual here", usual, usualBox, size, boxMark(usualBox, "usual"))
      : el("figure", {}, el("figcaption", { class: "key usual" }, "What is usual here"), el("p", {}, none)),
  ];
}

function measure({ name, unit, observed, usual }) {
  const most = Math.max(Math.abs(observed), Math.abs(usual)) || 1;
  const bar = (kind, value) =>
    el(
      "div",
      { class: "measure" },
      el("b", {}, number(value)),
      el("span", { class: `bar ${kind}`, style: { "--share": Math.abs(value) / most } }),
    );
  const heading = el("span", { class: "heading" }, sentence(name), unit && ` (${unit})`);
  return el("div", { class: "pair" }, heading, bar("odd", observed), bar("usual", usual));
}

function codes({ code, usual_code: usualCode }) {
  const weights = [0, ...code, ...usualCode];
  const [top, bottom] = [Math.max(...weights) || 1e-9, Math.min(...weights)];
  const y = (weight) => (100 * (top - weight)) / (top - bottom);
  const chart = (kind, values, absent) => {
    const used = values.filter((weight) => weight !== 0).length;
    const label = values.length ? count(used, "atom") : absent;
    const bar = (weight, atom) =>
      weight !== 0 &&
      svg(
        "rect",
        { x: atom + 0.1, width: 0.8, y: y(Math.max(weight, 0)), height: Math.abs(y(weight) - y(0)) },
        svg("title", {}, number(weight)),
      );
    const atoms = Math.max(values.length, 12);
    const frame = {
      viewBox: `0 0 ${atoms} 100`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
    };
    const axis = svg("line", { x2: atoms, y1: y(0), y2: y(0) });
    const caption = el("figcaption", {}, "Sparse code: ", el("b", {}, label));
    return el(
      "figure",
      {},
      caption,
      svg("svg", { class: `code ${kind}`, ...frame }, axis, values.map(bar)),
    );
  };
  return el(
    "div",
    { class: "pair" },
    chart("odd", code, "nothing moved"),
    usualCode.length > 0 && chart("usual", usualCode),
  );
}

export function whyPanel(card, details) {
  const { evidence } = details;
  const coded = evidence && evidence.code.length + evidence.usual_code.length > 0;
  const strength = card.cue && el("p", { class: "quiet" }, "Score ", el("b", {}, score(card.score)), ": higher is stranger.");
  return [
    card.rarity && el("p", {}, "How rare: ", el("b", {}, card.rarity), "."),
    card.repeats > 0 && el("p", {}, `It has happened ${count(card.repeats, "more time")} since.`),
    el("div", { class: "pair" }, pictures(card, details)),
    evidence &&
      el("details", {}, el("summary", {}, "Measurements"), strength, evidence.measures.map(measure), coded && codes(evidence)),
  ];
}
