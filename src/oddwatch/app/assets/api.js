// Requests to the server. In report.html the replies are in the page, and nothing can be changed.
// Addresses are relative, so that the page works under any path of a reverse proxy.

const stored = document.getElementById("replies");
const replies = stored && JSON.parse(stored.textContent);
const PATIENCE = 15; // seconds

export const served = !replies;

// In another site's frame a browser withholds cookies, so there the token is sent with each request.
const framed = served && window.top !== window;
let [token, mediaKey] = [null, null];

function tabStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // a browser may deny a frame its storage; then signing in lasts until a reload
  }
}

function address(path, query) {
  const given = Object.entries(query || {}).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** A failure is an Error in plain words, whose `status` is 0 if the server did not answer. */
export async function send(method, path, { query, body, bearer = token, patience = PATIENCE } = {}) {
  let reply, content;
  try {
    reply = await fetch(`api/${address(path, query)}`, {
      method,
      headers: { "Content-Type": "application/json", ...(bearer && { Authorization: `Bearer ${bearer}` }) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(patience * 1000),
    });
    content = reply.status === 204 ? null : await reply.json();
  } catch {
    throw Object.assign(new Error("oddwatch does not answer"), { status: 0 });
  }
  if (reply.ok) return content;
  const { detail } = content;
  throw Object.assign(new Error(Array.isArray(detail) ? detail[0].msg : detail), { status: reply.status });
}

/** In report.html, null for what was not exported. */
export async function get(path, query, patience) {
  if (served) return send("GET", path, { query, patience });
  return replies[path]?.[query?.camera ?? ""] ?? null;
}

export function mediaUrl(url) {
  return mediaKey && url ? `${url}${url.includes("?") ? "&" : "?"}key=${mediaKey}` : url;
}

export async function signIn(given) {
  await send("POST", "session", { bearer: given });
  if (!framed) return;
  token = given;
  mediaKey = (await get("session")).media_key;
  tabStorage((storage) => storage.setItem("oddwatch", JSON.stringify([token, mediaKey])));
}

export async function signOut() {
  await send("DELETE", "session");
  tabStorage((storage) => storage.removeItem("oddwatch"));
  location.reload();
}

if (framed) [token, mediaKey] = tabStorage((storage) => JSON.parse(storage.getItem("oddwatch"))) ?? [null, null];
