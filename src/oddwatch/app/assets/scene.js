// Pictures of the camera's view with marks on them, as SVG in the pixels of the source.
import { mediaUrl } from "./api.js";
import { clamp, el, svg } from "./dom.js";

/** The picture at `url`, of `size` [width, height], cropped to `crop` [x, y, width, height]. */
export const scene = ({ url, size, crop, label }, ...marks) =>
  svg(
    "svg",
    { class: "scene", viewBox: (crop || [0, 0, ...size]).join(" "), role: "img", "aria-label": label },
    url && svg("image", { href: mediaUrl(url), width: size[0], height: size[1], preserveAspectRatio: "none" }),
    marks,
  );

export const boxMark = ([x, y, width, height], kind = "odd") =>
  svg("rect", { class: `mark ${kind}`, x, y, width, height });

/** An arrow from [x, y] along [dx, dy], on a dark edge so that it shows on any ground. */
export const arrowMark = ([x, y], [dx, dy], head, kind) => {
  const barb = (turn) => {
    const angle = Math.atan2(dy, dx) + turn;
    return `${x + dx - head * Math.cos(angle)},${y + dy - head * Math.sin(angle)}`;
  };
  const d = `M${x},${y}l${dx},${dy}M${barb(0.55)}L${x + dx},${y + dy}L${barb(-0.55)}`;
  return [svg("path", { class: "mark edge", d }), svg("path", { class: `mark ${kind}`, d })];
};

export const zoneMark = (polygon, kind, [width, height]) =>
  svg("polygon", {
    class: `mark zone ${kind}`,
    points: polygon.map(([x, y]) => `${x * width},${y * height}`).join(" "),
  });

/** The way that a subject's feet took. */
export const pathMark = (track) =>
  svg("polyline", {
    class: "mark path",
    points: track.map(({ box: [x, y, w, h] }) => `${x + w / 2},${y + h}`).join(" "),
  });

/** Where a pointer is on a scene, in fractions of the picture. */
export function pointOn(picture, pointer, size) {
  const point = new DOMPoint(pointer.clientX, pointer.clientY).matrixTransform(picture.getScreenCTM().inverse());
  return [point.x / size[0], point.y / size[1]].map((value) => Number(clamp(value, 0, 1).toFixed(3)));
}

/** A card's own picture over a faded one of the view, which shows if there is none or it does not load. */
export function cardPicture(card, view) {
  const faded = scene({ url: view, size: card.size, label: "Where it happened" }, boxMark(card.box));
  faded.classList.add("faded");
  if (!card.picture) return faded;
  const image = el("img", { src: mediaUrl(card.picture), alt: "", loading: "lazy", onerror: () => image.remove() });
  const box = !card.boxed && scene({ size: card.size }, boxMark(card.box));
  if (box) box.classList.add("clear");
  return [faded, image, box];
}
