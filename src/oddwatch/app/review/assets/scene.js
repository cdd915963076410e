// Pictures of the camera's view with marks on them, as SVG in the pixels of the source.
"use strict";

(() => {
  const { svg } = oddwatch;

  /** The picture at `url`, of `size` [width, height], cropped to `crop` [x, y, width, height]. */
  oddwatch.scene = ({ url, size, crop, label }, ...marks) =>
    svg(
      "svg",
      { class: "scene", viewBox: (crop || [0, 0, ...size]).join(" "), role: "img", "aria-label": label },
      url && svg("image", { href: url, width: size[0], height: size[1], preserveAspectRatio: "none" }),
      marks,
    );

  oddwatch.boxMark = ([x, y, width, height], kind = "odd") =>
    svg("rect", { class: `mark ${kind}`, x, y, width, height });

  /** An arrow from [x, y] along [dx, dy], on a dark edge so that it shows on any ground. */
  oddwatch.arrowMark = ([x, y], [dx, dy], head, kind) => {
    const barb = (turn) => {
      const angle = Math.atan2(dy, dx) + turn;
      return `${x + dx - head * Math.cos(angle)},${y + dy - head * Math.sin(angle)}`;
    };
    const d = `M${x},${y}l${dx},${dy}M${barb(0.55)}L${x + dx},${y + dy}L${barb(-0.55)}`;
    return [svg("path", { class: "mark edge", d }), svg("path", { class: `mark ${kind}`, d })];
  };

  /** An event's own picture or, failing that, its box on a faded picture of the view. */
  oddwatch.eventPicture = (event, media) => {
    if (media.thumbnail) return oddwatch.el("img", { src: media.thumbnail, alt: "", loading: "lazy" });
    const view = { url: media.view, size: oddwatch.peakPart(event).size, label: "Where it happened" };
    const picture = oddwatch.scene(view, oddwatch.boxMark(event.box));
    picture.classList.add("faded");
    return picture;
  };
})();
