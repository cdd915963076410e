// Dialogs, and the message at the foot of the page.
import { button, byId, el, put } from "./dom.js";
import { sentence } from "./words.js";

/** Opens a dialog. `attempt(failure, action)` shows why an action fails, and returns whether it worked. */
export function dialog(title, kind = "") {
  const problem = el("p", { class: "notice", role: "alert", hidden: true });
  const body = el("div", { class: "dialog-body" });
  const close = () => element.close();
  const head = el("div", { class: "dialog-head" }, el("h2", {}, title), button("Close", close));
  const element = el("dialog", { class: kind, "aria-label": title }, head, problem, body);
  element.addEventListener("close", () => element.remove());
  window.addEventListener("popstate", close, { once: true });
  document.body.append(element);
  element.showModal();

  async function attempt(failure, action) {
    problem.hidden = true;
    try {
      await action();
    } catch (error) {
      put(problem, `${failure}: ${error.message}.`).hidden = false;
      problem.scrollIntoView({ block: "nearest" });
    }
    return problem.hidden;
  }
  return { element, body, close, attempt };
}

/** Resolves to whether the reader pressed the button that says `yes`. */
export function confirm(title, text, yes) {
  const { element, body, close } = dialog(title, "small");
  const agree = button(yes, () => element.close("yes"));
  put(body, el("p", {}, text), el("div", { class: "row" }, button("Cancel", close, { class: "primary" }), agree));
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.returnValue === "yes")));
}

let fading;

export function toast(text, action) {
  put(byId("toast"), el("span", {}, sentence(text)), action).hidden = false;
  clearTimeout(fading);
  fading = setTimeout(() => (byId("toast").hidden = true), 8000);
}
