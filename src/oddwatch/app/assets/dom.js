// Element building. Strings only ever become text nodes, never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes || {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) node.style.setProperty(...entry);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

/** Replace a node's children. Lists are flattened; null, false and "" are left out. */
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** el("a", {href, onclick, style: {width: "5%"}}, "text", otherNode) */
export const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes) => el("button", { type: "button", onclick, ...attributes }, text);

export const byId = (id) => document.getElementById(id);

export const narrow = matchMedia("(max-width: 899px)");

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** Returns a function that is true when its arguments differ from those of its last call. */
export function changes() {
  let last;
  return (...values) => last !== (last = JSON.stringify(values));
}
