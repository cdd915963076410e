// All that the reader has chosen is in the address after "#", so Back, Reload and links just work.

const listeners = [];

export function chosen() {
  const hash = location.hash.slice(1).replace(/^event-(\d+)$/, "event=$1");
  return Object.fromEntries(new URLSearchParams(hash));
}

/** Changes some choices; null removes one. With `replace`, Back does not return to what was there. */
export function choose(changes, { replace = false, state = null } = {}) {
  const entries = Object.entries({ ...chosen(), ...changes }).filter(([, value]) => value != null && value !== "");
  const url = `${location.href.split("#")[0]}#${new URLSearchParams(entries)}`;
  if (url === location.href) return;
  if (replace) history.replaceState(history.state, "", url);
  else history.pushState(state, "", url);
  for (const listener of listeners) listener();
}

export function onChoice(listener) {
  listeners.push(listener);
  window.addEventListener("hashchange", listener);
}

export const NO_CARD = { event: null, match: null, of: null };
export const NO_QUESTION = { area: null, changed: null, like: null, show: null };

/** The choices that open a card. `of` names its camera when the list is not narrowed to that camera. */
export function linkTo(card, several) {
  const which = card.kind === "event" ? { event: card.id } : { match: `${card.kind}-${card.id}` };
  return { ...NO_CARD, ...which, of: several && !chosen().camera ? card.camera : null };
}

export function isLinked(card, { event, match, of, camera }) {
  const named = card.kind === "event" ? String(card.id) === event : `${card.kind}-${card.id}` === match;
  return named && card.camera === (of ?? camera ?? card.camera);
}
