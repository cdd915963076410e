// Talking to the server, and the dialog in which things are changed. URLs are relative, for reverse proxies.
"use strict";

oddwatch.api = async (path, method = "GET", body = undefined, headers = {}) => {
  const reply = await fetch(`api/${path}`, {
    method,
    headers: { "Content-Type": "application/json", ...headers },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15000),
  });
  if (reply.ok) return reply.status === 204 ? null : reply.json();
  const { detail } = await reply.json();
  throw Object.assign(new Error(Array.isArray(detail) ? detail[0].msg : detail), { status: reply.status });
};

/** Opens a dialog. `attempt(action)` runs a change, shows why if it fails, and returns whether it worked. */
oddwatch.dialog = (title, onClose = () => {}) => {
  const { el, put } = oddwatch;
  const heading = el("h2", { id: "dialog-title" }, title);
  const problem = el("p", { class: "notice", role: "alert", hidden: true });
  const body = el("div");
  const close = el("button", { type: "button", onclick: () => element.close() }, "Close");
  const inside = el("div", { class: "dialog-inside" }, el("div", { class: "dialog-head" }, heading, close), problem, body);
  const element = el("dialog", { "aria-labelledby": "dialog-title" }, inside);
  element.addEventListener("click", (click) => click.target === element && element.close());
  element.addEventListener("close", () => {
    element.remove();
    onClose();
  });
  document.body.append(element);
  element.showModal();

  async function attempt(action) {
    try {
      await action();
      problem.hidden = true;
    } catch (error) {
      put(problem, `Not saved: ${error.message}.`).hidden = false;
    }
    return problem.hidden;
  }
  return { heading, body, attempt };
};
