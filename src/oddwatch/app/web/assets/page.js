// Asks the server for news once a second, and for the token when the server wants one.
"use strict";

(() => {
  const { el, put, api, count } = oddwatch;
  const [live, form, notices, headline] = ["live", "sign-in", "notices", "headline"].map((id) => document.getElementById(id));
  let revision = null;

  function notify(texts) {
    if (notices.textContent !== texts.join("")) put(notices, texts.map((text) => el("p", { class: "notice" }, text)));
  }

  function summary(cameras) {
    const counted = (state) => cameras.filter((camera) => camera.state === state).length;
    const others = ["learning", "offline"].filter(counted).map((state) => `, ${counted(state)} ${state}`);
    if (cameras.length === 1) return oddwatch.sentence(cameras[0].state);
    return `Watching ${others.length ? `${counted("watching")} of ` : ""}${cameras.length} cameras${others.join("")}`;
  }

  async function refresh() {
    const status = await api("status");
    [live.hidden, form.hidden] = [false, true];
    live.classList.remove("stale");
    live.classList.toggle("few", status.cameras.length < 3);
    put(headline, summary(status.cameras));
    const stuck = status.alerts.filter((alerts) => alerts.problem);
    notify(stuck.map(({ target, waiting, problem }) => `${count(waiting, "alert")} waiting for ${target}: ${problem}.`));
    oddwatch.showCameras(status.cameras);
    if (status.revision !== revision) await oddwatch.showEvents();
    revision = status.revision;
  }

  async function poll() {
    try {
      if (!document.hidden && form.hidden) await refresh();
    } catch (error) {
      const needsToken = error.status === 401;
      revision = null;
      form.hidden = !needsToken;
      live.hidden ||= needsToken;
      live.classList.add("stale");
      put(headline, needsToken ? "Sign in" : "Not connected");
      notify(needsToken ? [] : ["oddwatch does not answer, so what you see here is out of date. Trying again."]);
    }
    setTimeout(poll, 1000);
  }

  form.addEventListener("submit", async (submit) => {
    submit.preventDefault();
    try {
      await api("session", "POST", undefined, { Authorization: `Bearer ${form.token.value.trim()}` });
      form.reset();
      await refresh();
    } catch (error) {
      put(form.querySelector(".notice"), error.status === 401 ? "That is not the token." : error.message).hidden = false;
    }
  });
  poll();
})();
