// Each camera's tile, and the dialog for its zones and sensitivity.
"use strict";

(() => {
  const { el, put, api, sentence } = oddwatch;
  const tiles = new Map();

  oddwatch.pictureUrl = (name, width) => `api/cameras/${name}/picture.jpg?width=${width}`;

  function describe({ state, problem, learned, unusual }) {
    if (state === "offline") return ["offline", "Offline", sentence(problem)];
    if (state === "learning") return ["learning", `Learning ${Math.floor(learned * 100)}%`];
    return unusual ? ["unusual", "Unusual now"] : ["watching", "Watching"];
  }

  function openSettings(camera) {
    const dialog = oddwatch.dialog(camera.name);
    const saved = el("span", { class: "saved", role: "status" });
    const save = async (change) => {
      put(saved);
      if (await dialog.attempt(() => api(`cameras/${camera.name}`, "PATCH", change))) put(saved, "Saved");
    };
    const shown = el("b", {}, String(camera.sensitivity));
    const slider = el("input", {
      type: "range", min: 0, max: 10, step: 0.5, value: camera.sensitivity,
      oninput: () => put(shown, slider.value),
      onchange: () => save({ sensitivity: Number(slider.value) }),
    });
    const drawer = oddwatch.zoneDrawer({
      url: `${oddwatch.pictureUrl(camera.name, 1280)}&at=${Date.now()}`,
      size: camera.size,
      zones: camera.zones,
      onChange: (zones) => save({ zones }),
    });
    const label = el("label", {}, el("span", {}, "Sensitivity ", shown, " (higher finds more)"), slider);
    dialog.heading.append(saved);
    put(dialog.body, el("div", { class: "settings" }, drawer, label));
  }

  function makeTile(name) {
    let camera = null;
    let loading = false;
    const picture = el("img", { alt: `What ${name} sees`, hidden: true });
    const why = el("p", { class: "camera-problem" });
    const state = el("span", { class: "state" });
    const dropped = el("span", { class: "quiet camera-dropped" });
    const settings = el("button", { type: "button", "aria-label": `Zones of ${name}`, onclick: () => openSettings(camera) }, "Zones");
    const element = el(
      "article",
      { class: "camera", "data-name": name },
      el("div", { class: "camera-picture" }, picture, why, dropped),
      el("div", { class: "camera-foot" }, el("h3", { title: name }, name), state, settings),
    );
    picture.onload = picture.onerror = () => {
      loading = false;
      picture.hidden = !picture.naturalWidth;
    };

    function update(status) {
      camera = status;
      const [kind, words, problem] = describe(camera);
      element.dataset.state = kind;
      put(state, words);
      put(why, problem).hidden = !problem;
      put(dropped, `${oddwatch.count(camera.dropped_frames, "frame")} dropped`).hidden = !camera.dropped_frames;
      settings.disabled = !camera.size;
      // Every picture costs the machine that is watching, so only those that can be seen are fetched.
      const { top, bottom, width } = element.getBoundingClientRect();
      const changed = kind !== "offline" || picture.hidden;
      if (camera.size && changed && !loading && bottom > 0 && top < innerHeight) {
        loading = true;
        const pixels = Math.round(oddwatch.clamp(width * devicePixelRatio, 64, 960));
        picture.src = `${oddwatch.pictureUrl(name, pixels)}&at=${Date.now()}`;
      }
    }
    return { element, update };
  }

  oddwatch.showCameras = (cameras) => {
    const names = cameras.map((camera) => camera.name);
    if (String(names) !== String([...tiles.keys()])) {
      tiles.clear();
      for (const name of names) tiles.set(name, makeTile(name));
      put(document.getElementById("cameras"), [...tiles.values()].map((tile) => tile.element));
      const options = names.map((name) => el("option", {}, name));
      put(document.getElementById("which-camera"), el("option", { value: "" }, "All cameras"), options).hidden = names.length < 2;
    }
    for (const camera of cameras) tiles.get(camera.name).update(camera);
  };
})();
