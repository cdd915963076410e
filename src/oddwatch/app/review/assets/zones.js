// Draws zones on a picture of the view, by pointer or keyboard, and gives their settings text.
"use strict";

(() => {
  const { el, svg, put, clamp } = oddwatch;
  const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const HELP = "Click or tap each corner. By keyboard: arrows move, Space sets a corner, Enter finishes.";

  // A JSON string is a TOML string too, except that TOML also forbids a bare DEL.
  const quoted = (text) => JSON.stringify(text).replaceAll("\x7f", "\\u007f");

  oddwatch.zonesText = (zones) =>
    zones
      .map(({ name, mode, polygon }) => {
        const corners = polygon.map(([x, y]) => `[${x}, ${y}]`).join(", ");
        return `[[zones]]\nname = ${quoted(name)}\nmode = "${mode}"\npolygon = [${corners}]\n`;
      })
      .join("\n");

  function marks({ zones, corners, cursor }, mode, size) {
    const pixels = ([x, y]) => [x * size[0], y * size[1]];
    const shape = (polygon, kind) =>
      svg("polygon", { class: `mark zone ${kind}`, points: polygon.map(pixels).join(" ") });
    const dot = (point, kind) => {
      const [cx, cy] = pixels(point);
      return svg("circle", { class: `mark ${kind}`, cx, cy, r: size[0] / 130 });
    };
    return [
      zones.map((zone) => shape(zone.polygon, zone.mode)),
      shape(corners, `${mode} draft`),
      corners.map((corner) => dot(corner, "corner")),
      dot(cursor, "cursor"),
    ];
  }

  /**
   * `url` is a picture of the view, of `size` [width, height]; `zones` are those it starts with.
   * `onChange` gets the whole list, as in the settings, whenever a zone is finished or removed.
   */
  oddwatch.zoneDrawer = ({ url, size, zones = [], onChange = () => {} }) => {
    const state = { zones: [...zones], corners: [], cursor: [0.5, 0.5] };
    const layer = svg("g");
    const picture = oddwatch.scene({ url, size, label: "The camera's view" }, layer);
    const name = el("input", { type: "text", placeholder: "driveway", oninput: draw });
    const modes = [
      el("option", { value: "watch" }, "Watch only here"),
      el("option", { value: "ignore" }, "Ignore"),
    ];
    const mode = el("select", { onchange: draw }, modes);
    const finishButton = el("button", { type: "button", class: "primary", onclick: finish }, "Finish zone");
    const undoButton = el("button", { type: "button", onclick: undo }, "Undo corner");
    const list = el("div", { class: "tags" });
    const text = el("textarea", { readonly: true, rows: 6, placeholder: "Draw a zone to get its settings." });
    text.addEventListener("focus", () => text.select());

    function draft() {
      if (state.corners.length < 3) return [];
      return [
        {
          name: name.value.trim() || `zone ${state.zones.length + 1}`,
          mode: mode.value,
          polygon: state.corners,
        },
      ];
    }

    function draw() {
      put(layer, marks(state, mode.value, size));
      finishButton.disabled = state.corners.length < 3;
      undoButton.disabled = state.corners.length === 0;
      text.value = oddwatch.zonesText([...state.zones, ...draft()]);
    }

    function keep(kept) {
      state.zones = kept;
      const remover = (zone) => {
        const onclick = () => onChange(keep(kept.filter((other) => other !== zone)));
        return el(
          "button",
          { type: "button", class: "tag", "aria-label": `Remove ${zone.name}`, onclick },
          `${zone.name} ×`,
        );
      };
      put(list, kept.map(remover));
      draw();
      return kept;
    }

    function finish() {
      const finished = draft();
      if (!finished.length) return;
      [state.corners, name.value] = [[], ""];
      onChange(keep([...state.zones, ...finished]));
    }

    function undo() {
      state.corners.pop();
      draw();
    }

    function moveTo(point, setCorner) {
      state.cursor = point.map((value) => Number(clamp(value, 0, 1).toFixed(3)));
      if (setCorner) state.corners.push(state.cursor);
      draw();
    }

    function onclick(click) {
      const point = new DOMPoint(click.clientX, click.clientY).matrixTransform(
        picture.getScreenCTM().inverse(),
      );
      moveTo([point.x / size[0], point.y / size[1]], true);
    }

    function onkeydown(press) {
      const actions = { " ": () => moveTo(state.cursor, true), Enter: finish, Backspace: undo };
      const step = press.shiftKey ? 0.1 : 0.02;
      if (MOVES[press.key]) moveTo(state.cursor.map((value, i) => value + step * MOVES[press.key][i]));
      else if (actions[press.key]) actions[press.key]();
      else return;
      press.preventDefault();
    }

    keep(state.zones);
    return el(
      "div",
      { class: "zone-drawer" },
      el(
        "div",
        { class: "zone-canvas", tabindex: 0, role: "application", "aria-label": HELP, onclick, onkeydown },
        picture,
      ),
      el(
        "div",
        { class: "zone-form" },
        el("p", { class: "quiet" }, HELP),
        el("div", { class: "row" }, el("label", {}, "Name", name), el("label", {}, "Mode", mode)),
        el("div", { class: "row" }, finishButton, undoButton),
        list,
        el("label", {}, "Settings text", text),
      ),
    );
  };
})();
