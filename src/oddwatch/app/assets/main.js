// Starts the page. With a server it then asks for news once a second, and for the token when one is wanted.
import { get, served, signIn, signOut } from "./api.js";
import { toast } from "./dialog.js";
import { byId, changes, el, put } from "./dom.js";
import { library } from "./library.js";
import { startReview } from "./review.js";
import { liveSummary, showTiles } from "./tiles.js";
import { count, sentence } from "./words.js";

const [content, form] = ["content", "sign-in"].map(byId);
const [otherNotices, otherCameras, otherEvents] = [changes(), changes(), changes()];
let started = false;

function notify(texts) {
  if (otherNotices(texts)) put(byId("notices"), texts.map((text) => el("p", { class: "notice" }, text)));
}

async function load(cameras, events) {
  if (cameras) await library.loadCameras();
  if (events) await library.loadEvents();
  [content.hidden, form.hidden] = [false, true];
  if (!started) startReview();
  else if (cameras) library.changed();
  started = true;
}

async function refresh() {
  const { cameras, alerts, problems, revision } = await get("status");
  const settings = cameras.map(({ name, size, zones, sensitivity, threshold }) => [name, size, zones, sensitivity, threshold]);
  const newEvents = otherEvents(revision);
  // A scan that is still running brings new footage with its events.
  await load(otherCameras(settings) || (newEvents && !library.overview?.live), newEvents);
  content.classList.remove("stale");
  const stuck = alerts.filter(({ problem }) => problem);
  const queues = stuck.map(({ target, waiting, problem }) => `${count(waiting, "alert")} waiting for ${target}: ${problem}.`);
  notify([...queues, ...problems.map(sentence)]);
  if (!library.overview.live) return;
  put(byId("subtitle"), liveSummary(cameras));
  showTiles(cameras);
}

function showFailure(error) {
  const needsToken = error.status === 401;
  otherCameras();
  otherEvents();
  form.hidden = !needsToken;
  content.hidden ||= needsToken;
  content.classList.add("stale");
  if (needsToken) put(byId("title"), "Sign in");
  if (library.overview?.live) put(byId("subtitle"), "Not connected");
  notify(needsToken ? [] : [`${error.status ? sentence(error.message) : error.message}, so this may be out of date. Trying again.`]);
}

async function poll() {
  if (!document.hidden && form.hidden) await refresh().catch(showFailure);
  setTimeout(poll, 1000);
}

form.onsubmit = async (submit) => {
  submit.preventDefault();
  try {
    await signIn(form.token.value.trim());
    form.reset();
    await refresh();
  } catch (error) {
    put(form.querySelector(".notice"), error.status === 401 ? "That is not the token." : error.message).hidden = false;
  }
};
byId("sign-out").onclick = () => signOut().catch((error) => toast(`Not signed out: ${error.message}`));

if (served) poll();
else load(true, true);
