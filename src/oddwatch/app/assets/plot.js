// Draws the timeline: the score, the threshold, the events, unread stretches and the time axis.
import { position } from "./words.js";

const [TOP, AXIS] = [16, 36]; // pixels for the events' markers and for the labels
const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

/** From 0 to 1, on the scale that timeline.py gave the curve. */
function heightOf(score, { floor, threshold, knee, top }) {
  if (score < threshold) return knee * Math.max((score - floor) / (threshold - floor), 0);
  return knee + ((1 - knee) * Math.log(score / threshold)) / Math.log(top / threshold);
}

function drawCurve({ pen, width, floor, tone, view }, curve, thresholdY) {
  const area = new Path2D(`M0,${floor}`);
  const bin = (x) => Math.floor((view.start + (x / width) * view.length) / curve.step);
  for (let x = 0; x < width; x++) {
    let peak = 0;
    const first = bin(x);
    const last = Math.min(Math.max(bin(x + 1), first + 1), curve.bytes.length);
    for (let i = first; i < last; i++) peak = Math.max(peak, curve.bytes[i]);
    area.lineTo(x + 0.5, floor - 1 - (peak / 255) * (floor - TOP));
  }
  area.lineTo(width, floor);
  const colours = pen.createLinearGradient(0, thresholdY - 0.5, 0, thresholdY + 0.5);
  colours.addColorStop(0, tone("odd"));
  colours.addColorStop(1, tone("curve"));
  pen.fillStyle = colours;
  pen.fill(area);
}

function drawEvents({ pen, x, width, floor, tone }, events, chosen) {
  const [bands, markers] = [new Path2D(), { odd: new Path2D(), quiet: new Path2D() }];
  let reached = -1;
  for (const event of events) {
    const [left, right] = [Math.max(x(event.span[0]) - 2, -9), Math.min(x(event.span[1]) + 2, width + 9)];
    // In a crowd, most markers would land on pixels that are already drawn.
    if (right < Math.max(left, reached + 1)) continue;
    reached = right;
    bands.rect(left, TOP - 4, right - left, floor - TOP + 4);
    markers[event.kind === "weaker" ? "quiet" : "odd"].roundRect(left, 4, right - left, 6, 2);
  }
  for (const [name, path] of [["odd-wash", bands], ...Object.entries(markers)]) {
    pen.fillStyle = tone(name);
    pen.fill(path);
  }
  if (!chosen) return;
  pen.strokeStyle = tone("text");
  pen.beginPath();
  pen.roundRect(x(chosen.span[0]) - 4, 1.5, x(chosen.span[1]) - x(chosen.span[0]) + 8, floor - 1, 3);
  pen.stroke();
}

function drawUnread({ pen, x, floor, tone }, spans) {
  for (const [start, end] of spans) {
    const length = Math.max(x(end) - x(start), 2);
    pen.fillStyle = tone("bad-wash");
    pen.fillRect(x(start), TOP, length, floor - TOP);
    pen.fillStyle = tone("bad");
    pen.fillRect(x(start), floor - 3, length, 3);
  }
}

function drawThreshold({ pen, width, tone }, y) {
  pen.fillStyle = tone("quiet");
  for (let left = 0; left < width; left += 8) pen.fillRect(left, Math.round(y), 4, 1);
}

/** The round times of a source's own clock between two seconds of footage. */
function ticks(source, from, to, step) {
  const zero = source.offset - (source.clock ?? 0);
  const found = [];
  for (let second = zero + Math.ceil((from - zero) / step) * step; second < to; second += step)
    found.push(second);
  // Clips from a camera trap are too short to hold a round time.
  return found.length || source.clock === null ? found : [from];
}

/** Times, and under them the date or the source's name. A label that would collide is left out. */
function drawAxis({ pen, x, width, floor, tone, view }, footage) {
  const wanted = (view.length * 85) / width;
  const step = TICKS.find((tick) => tick >= wanted) || Math.ceil(wanted / 86400) * 86400;
  const free = [-1, -1];
  let lastDate = null;
  const write = (row, text, second, limit = width) => {
    const left = x(second) + 4;
    if (left < free[row] || left + pen.measureText(text).width > limit) return false;
    pen.fillText(text, left, floor + 16 + row * 15);
    if (row === 0) pen.fillRect(x(second), floor, 1, 6);
    free[row] = left + pen.measureText(text).width + 12;
    return true;
  };
  const end = view.start + view.length;
  for (const source of footage.sources.slice(footage.indexAt(view.start), footage.indexAt(end) + 1)) {
    const [from, to] = [
      Math.max(source.offset, view.start),
      Math.min(source.offset + source.duration, end),
    ];
    pen.fillStyle = tone("line");
    if (source.offset > 0 && x(to) - x(from) > 24) pen.fillRect(x(source.offset), TOP, 1, floor - TOP);
    pen.fillStyle = tone("quiet");
    if (source.clock === null && footage.sources.length > 1) write(1, source.label, from);
    // In a continuous recording the round times are enough, however short its files are.
    const round = (second) => (source.clock + second - source.offset + 1e-3) % step < 1;
    for (const second of ticks(source, from, to, step)) {
      const { time, date, clock } = footage.at(second + 1e-6);
      if (!clock) write(0, position(time), second, x(to) - 4);
      else if (!round(second) && x(second) < free[0] + 170) continue;
      else if (
        write(0, clock.slice(0, step < 60 ? 8 : 5), second) &&
        date !== lastDate &&
        write(1, date, second)
      )
        lastDate = date;
    }
  }
}

/** `view` is {start, length} in seconds of footage; `events` are in order of time. */
export const plot = (canvas, { footage, curve, view, events, chosen, threshold }) => {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${style.fontFamily}`;
  const floor = height - AXIS;
  const x = (second) => ((second - view.start) / view.length) * width;
  const sheet = { pen, x, width, floor, view, tone: (name) => style.getPropertyValue(`--${name}`) };
  const thresholdY = floor - 1 - heightOf(threshold, curve) * (floor - TOP);
  drawEvents(sheet, events, chosen);
  drawCurve(sheet, curve, thresholdY);
  drawUnread(sheet, footage.unread);
  drawThreshold(sheet, thresholdY);
  drawAxis(sheet, footage);
};
