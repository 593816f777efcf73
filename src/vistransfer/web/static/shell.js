// What every screen shares: requests, the address, the library's summary and the error banner.

export const $ = (id) => document.getElementById(id);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const summaryListeners = [];
let reported = null;

// An error has the response's `status`, or `offline` if no whole response came.
export async function request(address, options, read = (response) => response.json()) {
  const offline = () => {
    const message = "The server does not answer. Is vistransfer serve still running?";
    throw Object.assign(new Error(message), { offline: true });
  };
  const response = await fetch(address, options).catch(offline);
  if (reported?.offline) dismiss();
  if (response.ok) return read(response).catch(offline);
  const { detail } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The server refused (${response.status}).`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = (route, query = {}) => request(`api/${route}?${new URLSearchParams(query)}`);

export function post(route, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
}

// The banner goes when the address changes. Without `retry`, one about a lost connection also
// goes when the server answers again.
export function report(error, retry) {
  reported = { offline: error.offline && !retry };
  $("error-text").textContent = error.message;
  $("error-retry").hidden = !retry;
  $("error-retry").onclick = () => {
    dismiss();
    return retry();
  };
  $("error").hidden = false;
}

export function dismiss() {
  reported = null;
  $("error").hidden = true;
}

// The address is #screen?query, so Back, Forward, a reload and a bookmark all show the same.
export function here() {
  const [, screen, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { screen, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function address(screen, query = {}) {
  const text = new URLSearchParams(query).toString();
  return `#${screen}${text && "?"}${text}`;
}

export function go(screen, query) {
  const wanted = address(screen, query);
  if (wanted === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = wanted;
}

export const onSummary = (listener) => summaryListeners.push(listener);

let summariesAsked = 0;

export async function refreshSummary() {
  const turn = ++summariesAsked;
  const library = await get("library");
  if (turn === summariesAsked) for (const listener of summaryListeners) listener(library);
  return library;
}
