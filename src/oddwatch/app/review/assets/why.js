// Why an event was raised: its picture, measures and sparse code, each beside what is usual there.
"use strict";

(() => {
  const { el, svg, clamp, number } = oddwatch;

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

  function pictures(event, media) {
    const { size, track } = oddwatch.peakPart(event);
    const crop = cropAround(event.box, size);
    const peak = track.find((sighting) => sighting.time === event.peak_time) || track[0];
    const velocities = { odd: peak.velocity, usual: event.evidence.usual_velocity };
    // Both arrows share one scale, so their lengths compare as the speeds do.
    const zoom = (0.4 * crop[3]) / Math.max(...Object.values(velocities).map((v) => Math.hypot(...v)), 0.05);
    const figure = (kind, url, caption, ...marks) => {
      const [dx, dy] = velocities[kind].map((v) => v * zoom);
      const from = [crop[0] + (crop[2] - dx) / 2, crop[1] + crop[3] * 0.92 - Math.max(dy, 0)];
      const arrow =
        Math.hypot(dx, dy) > 0.05 * crop[3] && oddwatch.arrowMark(from, [dx, dy], crop[3] * 0.06, kind);
      const picture = oddwatch.scene({ url: url || media.view, size, crop, label: caption }, marks, arrow);
      picture.classList.toggle("faded", !url);
      return el("figure", {}, el("figcaption", { class: `key ${kind}` }, caption), picture);
    };
    return el(
      "div",
      { class: "pair" },
      figure("odd", media.thumbnail, "What happened", !media.thumbnail && oddwatch.boxMark(event.box)),
      figure("usual", media.usual, "What is usual here"),
    );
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
    const heading = el("span", { class: "heading" }, oddwatch.sentence(name), unit && ` (${unit})`);
    return el("div", { class: "pair" }, heading, bar("odd", observed), bar("usual", usual));
  }

  function codes({ code, usual_code: usualCode }) {
    const weights = [0, ...code, ...usualCode];
    const [top, bottom] = [Math.max(...weights) || 1e-9, Math.min(...weights)];
    const y = (weight) => (100 * (top - weight)) / (top - bottom);
    const chart = (kind, values, absent) => {
      const used = values.filter((weight) => weight !== 0).length;
      const label = values.length ? `${used} of ${values.length} atoms` : absent;
      const bar = (weight, atom) =>
        weight !== 0 &&
        svg(
          "rect",
          { x: atom + 0.1, width: 0.8, y: y(Math.max(weight, 0)), height: Math.abs(y(weight) - y(0)) },
          svg("title", {}, `Atom ${atom + 1}: ${number(weight)}`),
        );
      const atoms = values.length || 1;
      const frame = {
        viewBox: `0 0 ${atoms} 100`,
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": label,
      };
      const axis = svg("line", { x2: atoms, y1: y(0), y2: y(0) });
      const caption = el("figcaption", {}, "Sparse code ", el("b", {}, label));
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
      chart("usual", usualCode, "none seen"),
    );
  }

  /** `event` and `media` are as for `eventCard`. */
  oddwatch.whyPanel = (event, media) => {
    const { evidence } = event;
    const coded = evidence.code.length + evidence.usual_code.length > 0;
    return el(
      "div",
      { class: "why" },
      pictures(event, media),
      coded && codes(evidence),
      evidence.measures.map(measure),
    );
  };
})();
