// The cards on the page. They are made a page at a time, and those that did not change stay in place.
import { cardElement } from "./card.js";
import { byId, put } from "./dom.js";
import { keyOf } from "./library.js";

const PAGE = 48;

/** `onOpen(card)` is called for a click; `onMore()` when the cards that the server has sent run out. */
export function cardList(onOpen, onMore) {
  const [grid, earlier, more] = ["cards", "earlier", "more"].map(byId);
  let [cards, total, current, first, last] = [[], 0, null, 0, PAGE];
  let made = new Map(); // by key: {text, element}

  function draw() {
    const before = made;
    made = new Map();
    for (const card of cards.slice(first, last)) {
      const [old, text] = [before.get(keyOf(card)), JSON.stringify(card)];
      made.set(keyOf(card), old?.text === text ? old : { text, element: cardElement(card, onOpen) });
    }
    const focused = [...before].find(([, { element }]) => element === document.activeElement)?.[0];
    for (const [key, entry] of before) if (made.get(key) !== entry) entry.element.remove();
    [...made].forEach(([key, { element }], place) => {
      element.setAttribute("aria-current", key === current);
      if (grid.children[place] !== element) grid.insertBefore(element, grid.children[place]);
    });
    made.get(focused)?.element.focus({ preventScroll: true });
    [earlier.hidden, more.hidden] = [first === 0, last >= total];
    put(more, `Show more (${(total - last).toLocaleString("en")} left)`);
  }

  earlier.onclick = () => {
    first = Math.max(first - PAGE, 0);
    draw();
  };
  more.onclick = () => {
    last += PAGE;
    if (last > cards.length && cards.length < total) onMore();
    else draw();
  };

  return {
    /** `afresh` starts again from the first page. The `card` that is open is always among those made. */
    show(selection, card, afresh) {
      ({ cards, total } = selection);
      const [key, index] = [card && keyOf(card), cards.indexOf(card)];
      if (afresh || first >= cards.length) [first, last] = [0, PAGE];
      if (index >= 0 && (afresh || key !== current)) {
        const page = index - (index % PAGE);
        const near = index >= first - PAGE && index < last + PAGE;
        [first, last] = near ? [Math.min(first, page), Math.max(last, page + PAGE)] : [page, page + PAGE];
      }
      current = key;
      draw();
    },
    currentElement: () => made.get(current)?.element,
  };
}
