// Element building and wording for every page. Strings only ever become text nodes, never markup.
"use strict";
var oddwatch = window.oddwatch || {};

(() => {
  function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes || {})) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (name === "style") for (const entry of Object.entries(value)) node.style.setProperty(...entry);
      else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
    }
    return oddwatch.put(node, children);
  }

  /** Replace a node's children. Lists are flattened; null, false and "" are left out. */
  oddwatch.put = (node, ...children) => {
    node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
    return node;
  };

  /** el("a", {href, onclick, style: {width: "5%"}}, "text", otherNode) */
  oddwatch.el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

  oddwatch.svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  oddwatch.clamp = (value, low, high) => Math.max(low, Math.min(high, value));

  /** A position in a file, as players show it: 4:05 or 1:04:05. */
  oddwatch.position = (seconds) => {
    const whole = Math.max(0, Math.floor(seconds));
    const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
    const two = (number) => String(number).padStart(2, "0");
    return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
  };

  /** A length of time in its two largest units: 45 s, 2 min 5 s, 3 h 20 min. */
  oddwatch.duration = (seconds) => {
    if (seconds > 0 && seconds < 1) return "under 1 s";
    const [large, small, step] = seconds < 3599.5 ? ["min", "s", 1] : ["h", "min", 60];
    const count = Math.round(seconds / step);
    const [many, rest] = [Math.floor(count / 60), count % 60];
    return [many && `${many} ${large}`, (rest || !many) && `${rest} ${small}`].filter(Boolean).join(" ");
  };

  oddwatch.count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  oddwatch.number = (value) => String(Number(value.toPrecision(3)));
  oddwatch.score = (value) => (value < 1 ? value.toPrecision(2) : value.toFixed(1));
  oddwatch.sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  oddwatch.fileName = (path) => path.split(/[\\/]/).pop() || path;

  /** When an event began: on the camera's own clock if that is known, else as a position in its file. */
  oddwatch.when = (event) =>
    event.time_of_day ? event.time_of_day.slice(0, 19).replace("T", " ") : oddwatch.position(event.start);

  oddwatch.length = (event) => event.parts.reduce((sum, part) => sum + part.end - part.start, 0);

  /** The part of an event that holds its peak. */
  oddwatch.peakPart = (event) =>
    event.parts.find((part) => part.source === event.source && part.start === event.start) || event.parts[0];
})();
