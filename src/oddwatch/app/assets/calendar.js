// A row for each day and a cell for each hour: how much went on, where the events are, and the gaps.
import { choose, NO_CARD } from "./address.js";
import { button, el, put } from "./dom.js";
import { count, duration } from "./words.js";

const HOUR = 3600e3;
const stamp = (milliseconds) => new Date(milliseconds).toISOString().slice(0, 16);
const DAY_NAME = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });

function range(from, hours) {
  return () => choose({ ...NO_CARD, from: stamp(from), to: stamp(from + hours * HOUR) });
}

/** `days` maps a date to {watched, visits}, each with 24 numbers; `watched` is in seconds a camera. */
export function showCalendar(section, days, events, { from, to }) {
  const eventHours = new Map();
  for (const { time_of_day: time } of events)
    if (time) eventHours.set(time.slice(0, 13), (eventHours.get(time.slice(0, 13)) ?? 0) + 1);
  const busiest = Math.max(1, ...Object.values(days).flatMap((day) => day.visits));

  function cell(start, watched, visits) {
    const found = eventHours.get(stamp(start).slice(0, 13));
    const words = [watched ? `${duration(watched)} watched` : "no footage", visits && count(visits, "visit"), found && count(found, "event")];
    const title = `${stamp(start).replace("T", " ")}: ${words.filter(Boolean).join(", ")}`;
    const within = from && to && stamp(start) >= from && stamp(start) < to;
    const kinds = ["hour", !watched && !visits && "gap", found && "found", within && "chosen"];
    const style = { "--busy": Math.sqrt(visits / busiest) };
    return button("", range(start, 1), { class: kinds.filter(Boolean).join(" "), title, tabindex: -1, style });
  }

  const rows = Object.entries(days).map(([date, { watched, visits }], index, all) => {
    const start = Date.parse(date);
    const skipped = index ? (start - Date.parse(all[index - 1][0])) / (24 * HOUR) - 1 : 0;
    return [
      skipped > 0 && el("span", { class: "skipped" }, `${count(skipped, "day")} without footage`),
      button(DAY_NAME.format(start), range(start, 24), { class: "day", title: date }),
      watched.map((seconds, hour) => cell(start + hour * HOUR, seconds, visits[hour])),
    ];
  });
  const hours = [0, 3, 6, 9, 12, 15, 18, 21].map((hour) => el("span", { class: "tick" }, String(hour).padStart(2, "0")));
  const first = !section.children.length;
  put(section, el("span"), hours, rows);
  if (first) section.scrollTop = section.scrollHeight; // the latest days
}
