// Numbers, times and cards in plain words.

/** A position in a file, as players show it: 4:05 or 1:04:05. */
export function position(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** A length of time in its two largest units: 45 s, 2 min 5 s, 3 h 20 min. */
export function duration(seconds) {
  if (seconds > 0 && seconds < 1) return "under 1 s";
  const [large, small, step] = seconds < 3599.5 ? ["min", "s", 1] : ["h", "min", 60];
  const steps = Math.round(seconds / step);
  const [many, rest] = [Math.floor(steps / 60), steps % 60];
  const parts = [many && `${many.toLocaleString("en")} ${large}`, (rest || !many) && `${rest} ${small}`];
  return parts.filter(Boolean).join(" ");
}

export const count = (value, noun, plural = `${noun}s`) => `${value.toLocaleString("en")} ${value === 1 ? noun : plural}`;
export const number = (value) => String(Number(value.toPrecision(3)));
export const score = (value) => (value < 1 ? value.toPrecision(2) : value.toFixed(1));
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** An ISO 8601 time on the camera's own clock, which must not shift with the reader's time zone. */
export const clock = (time) => time.slice(0, 19).replace("T", " ");

export const when = (card) => (card.time_of_day ? clock(card.time_of_day) : position(card.start));

export function length(card) {
  if (card.open) return "going on";
  return card.interrupted ? "cut short" : duration(card.length || 0.1);
}
