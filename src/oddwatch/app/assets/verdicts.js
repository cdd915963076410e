// What the reader says of an event: reviewed, important, usual, and a note. Each change can be undone.
import { send } from "./api.js";
import { confirm, toast } from "./dialog.js";
import { button, el, put } from "./dom.js";
import { keyOf, library } from "./library.js";

const SAID = {
  reviewed: ["No longer reviewed", "Reviewed"],
  kept: ["No longer important", "Marked as important"],
  usual: ["No longer usual", "Visits like this one will raise no alarm"],
  note: ["Note removed", "Note saved"],
};
const done = []; // [card, field, the value before]

/** Importance is all that spares an old event of a live camera. */
function wouldExpire(card, field, value) {
  const days = library.overview.retention_days;
  return field === "kept" && !value && days && Date.now() - Date.parse(card.time_of_day) > (days - 1) * 864e5;
}

async function store(card, field, value) {
  if (wouldExpire(card, field, value)) {
    const text = `Events are kept for ${library.overview.retention_days} days. This one is old enough to be deleted, with its clip.`;
    if (!(await confirm("Let this event be deleted?", text, "Stop keeping"))) return false;
  }
  try {
    const query = { camera: card.camera };
    await send("PATCH", `events/${card.id}`, { query, body: { [field]: value }, patience: 600 });
  } catch (error) {
    toast(`Not saved: ${error.message}`);
    return false;
  }
  library.events.set(keyOf(card), { ...library.events.get(keyOf(card)), [field]: value });
  library.changed();
  return true;
}

async function change(card, field, value) {
  if (!(await store(card, field, value))) return false;
  done.push([card, field, card[field] ?? (field === "note" ? "" : false)]);
  toast(SAID[field][Number(Boolean(value))], button("Undo", undo));
  return true;
}

export async function undo() {
  const last = done.pop();
  if (!last) return;
  if (await store(...last)) toast("Undone");
  else done.push(last);
}

/** Returns {element, show(card), keys}. `onReviewed(card)` is called when the R key has ticked one off. */
export function verdictPanel(onReviewed) {
  let card = null;
  let noted = null; // the card whose note is being typed
  const toggle = (field) => change(card, field, !card[field]);
  const toggler = (field, text, key) => button(text, () => toggle(field), { title: `${text} (${key})` });
  const buttons = {
    reviewed: toggler("reviewed", "Reviewed", "R"),
    kept: toggler("kept", "Important", "I"),
    usual: toggler("usual", "This is usual", "U"),
  };
  const note = el("textarea", { rows: 1, maxlength: 10000, placeholder: "Add a note", "aria-label": "Note" });
  note.oninput = () => (noted = card);
  note.onblur = async () => {
    const typedFor = noted;
    if (typedFor && (await change(typedFor, "note", note.value.trim())) && noted === typedFor) noted = null;
  };
  note.onkeydown = (press) => {
    if (press.key !== "Enter" || press.shiftKey || press.isComposing) return;
    press.preventDefault();
    note.blur();
  };
  const element = el("div", { class: "verdicts" });
  put(element, el("div", { class: "row" }, Object.values(buttons)), note);

  async function review() {
    const ticked = card;
    if ((await toggle("reviewed")) && !ticked.reviewed) onReviewed(ticked);
  }

  return {
    element,
    show(shown) {
      const other = !card || keyOf(card) !== keyOf(shown);
      if (other) note.blur();
      card = shown;
      for (const [field, toggled] of Object.entries(buttons)) toggled.setAttribute("aria-pressed", Boolean(card[field]));
      buttons.usual.hidden = !card.usual && library.overview.never_usual.includes(card.cue);
      if (other) noted = null;
      if (!noted) note.value = card.note ?? "";
    },
    keys: { r: review, i: () => toggle("kept"), u: () => buttons.usual.hidden || toggle("usual"), n: () => note.focus() },
  };
}
