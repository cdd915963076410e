// The calendar, the timeline and what was learned. Each is fetched when it is first needed.
import { get } from "./api.js";
import { showCalendar } from "./calendar.js";
import { byId, changes, narrow, put } from "./dom.js";
import { showLearned } from "./learned.js";
import { library } from "./library.js";
import { timeline } from "./timeline.js";

/** Keeps the latest reply from `path`, and calls `onArrival` when one comes. */
function feed(path, onArrival) {
  const differs = changes();
  let [reply, latest] = [null, 0];
  return (camera, ...version) => {
    if (!differs(camera?.name, version)) return reply;
    const mine = ++latest;
    get(path, { camera: camera?.name }, 120).then(
      (value) => mine === latest && onArrival((reply = value)),
      () => differs(), // so that it is asked for again
    );
    return reply;
  };
}

/** Returns show({camera, choices, events, cards, open, threshold}). `onOpen(card)` is for the timeline. */
export function charts(onOpen) {
  let [state, plot] = [null, null];
  const [otherCalendar, otherLength] = [changes(), changes()];
  byId("calendar").open = !narrow.matches;
  const calendarOf = feed("calendar", () => show(state, otherCalendar()));
  const timelineOf = feed("timeline", (data) => {
    plot = data && timeline(byId("timeline"), data, onOpen);
    show(state);
  });
  const learnedOf = feed("learned", (learned) => {
    byId("learned").hidden = !learned;
    if (learned && state.camera) showLearned(byId("learned-panels"), learned, state.camera);
    else put(byId("learned-panels"));
  });

  function show(given) {
    const { camera, choices, events, cards, open, threshold } = (state = given);
    const hour = library.overview.live && Math.floor(Date.now() / 3600e3);
    const days = calendarOf(camera, hour, camera?.seconds) ?? {};
    const long = Object.keys(days).length > 1;
    byId("calendar").hidden = !long;
    if (long && otherCalendar(camera?.name, library.version, choices.from, choices.to))
      showCalendar(byId("days"), days, events, choices);

    byId("timeline-fold").hidden = !camera || !plot;
    byId("timeline-fold").classList.toggle("plain", !long);
    if (otherLength(long)) byId("timeline-fold").open = !long;
    if (!camera) return void (byId("learned").hidden = true);
    timelineOf(camera, camera.seconds);
    byId("learned").hidden = !learnedOf(camera, camera.seconds);
    plot?.show(cards, threshold);
    plot?.choose(open);
  }
  return show;
}
