// The slider that sets how many events one camera's footage has, and saves that.
import { choose, NO_CARD } from "./address.js";
import { get, send, served } from "./api.js";
import { toast } from "./dialog.js";
import { button, byId, el, put } from "./dom.js";
import { library } from "./library.js";
import { count } from "./words.js";

const [section, slider, hint] = ["amount", "how-many", "amount-hint"].map(byId);
const isMarked = (card) => card.reviewed || card.kept || card.usual || card.note;
let weaker = {};

slider.oninput = () => choose({ ...NO_CARD, count: slider.value }, { replace: true });

/** Events below the threshold take a while to work out, so the page does not wait for them. */
function weakerOf(camera, total) {
  const key = JSON.stringify([camera.name, camera.threshold, camera.zones, camera.seconds, total]);
  if (weaker.key !== key) {
    const mine = (weaker = { key, cards: [], floor: camera.threshold });
    get("weaker", { camera: camera.name }, 120).then(
      (reply) => reply && Object.assign(mine, reply) && library.changed(),
      () => {},
    );
  }
  return weaker;
}

/** The shortest number that lies between two scores, each of which was rounded to three decimals. */
function between(above, below) {
  const rounded = [0, 1, 2, 3].map((digits) => Number(((above + below) / 2).toFixed(digits)));
  return rounded.find((value) => value < above - 6e-4 && value > below + 6e-4) ?? Number(((above + below) / 2).toFixed(4));
}

async function save(camera, body) {
  try {
    await send("PATCH", `cameras/${encodeURIComponent(camera.name)}`, { body, patience: 600 });
    await library.loadCameras();
    await library.loadEvents();
    choose({ ...NO_CARD, count: null }, { replace: true });
    toast("Saved");
  } catch (error) {
    toast(`Not saved: ${error.message}`);
  }
}

/** Returns {cards, threshold}: the events that saving the slider's position would leave, and what does that. */
export function applyAmount(camera, events, choices) {
  const adjustable = camera && !camera.live && camera.threshold && !camera.report;
  const { cards: below, floor, by_count: byCount } = adjustable ? weakerOf(camera, events.length) : { cards: [] };
  // An event with a verdict stays at any threshold.
  const [marked, free] = [events.filter(isMarked), events.filter((card) => !isMarked(card))];
  const ranked = [...free, ...below].sort((a, b) => b.score - a.score);
  section.hidden = !adjustable || !ranked.length || (byCount && !served);
  if (section.hidden) return { cards: events, threshold: camera?.threshold };

  let kept = Math.min(Math.max(Math.round(choices.count - marked.length), 0), ranked.length);
  if (Number.isNaN(kept)) kept = free.length;
  const asked = kept;
  while (kept && kept < ranked.length && ranked[kept].score === ranked[kept - 1].score) kept++; // no threshold parts a tie
  const moved = kept !== free.length;
  Object.assign(slider, { min: marked.length, max: marked.length + ranked.length });
  slider.value = marked.length + asked;
  put(hint);
  if (!moved) return { cards: events, threshold: camera.threshold };

  const above = kept ? ranked[kept - 1].score : ranked[0].score + 1;
  const threshold = kept < ranked.length ? between(above, ranked[kept].score) : floor;
  const these = count(marked.length + kept, "event");
  const command = el("code", {}, `oddwatch report ${library.overview.folder} --threshold ${threshold}`);
  const change = byCount ? { event_count: marked.length + kept } : { threshold };
  put(hint, served ? button(`Save ${these}`, () => save(camera, change), { class: "primary" }) : [`To save ${these}: `, command]);
  return { cards: [...marked, ...ranked.slice(0, kept)], threshold };
}
