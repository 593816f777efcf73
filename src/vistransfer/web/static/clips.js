// Talking to the server, and the card that shows one clip. Names only ever become textContent.

export const $ = (id) => document.getElementById(id);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

async function fetched(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Is vistransfer serve still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server refused (${response.status}).`);
}

export async function get(route, query = {}) {
  return (await fetched(`api/${route}?${new URLSearchParams(query)}`)).json();
}

export async function post(route, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body) };
  return (await fetched(`api/${route}`, options)).json();
}

export async function refreshSummary() {
  const library = await get("library");
  document.title = `${library.name} – vistransfer`;
  $("name").textContent = library.name;
  $("size").textContent = `${count(library.files, "file")}, ${count(library.windows, "window")}`;
  $("classes").replaceChildren(...library.classes.map((name) => new Option(name)));
  $("words").hidden = !library.reads_words;
  return library;
}

function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const rest = `${tenths % 600 < 100 ? "0" : ""}${(tenths % 600) / 10}`;
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export function timeRange(clip) {
  return clip.still || clip.end === null ? "" : `${clock(clip.start)} – ${clock(clip.end)}`;
}

function player(element, clip) {
  const video = element.querySelector("video");
  const button = element.querySelector(".play");
  let loading;
  return async (playing) => {
    button.setAttribute("aria-pressed", playing);
    if (playing) {
      loading ??= fetched(`api/preview?${clip.media}`).then(async (response) => {
        video.src = URL.createObjectURL(await response.blob());
      });
      await loading;
    }
    // The pointer may have left while the video was loading.
    video.hidden = button.getAttribute("aria-pressed") !== "true" || !video.src;
    if (video.hidden) video.pause();
    else video.play().catch(() => {});
  };
}

// With `onChoose` a card plays under the pointer and can be clicked; without, it plays at once.
export function card(clip, onChoose) {
  const element = $("card").content.firstElementChild.cloneNode(true);
  const part = (selector) => element.querySelector(selector);
  part("img").onerror = () => part(".screen").classList.add("missing");
  part("img").src = `api/thumbnail?${clip.media}`;
  part("bdi").textContent = part(".file").title = clip.name;
  part(".time").textContent = timeRange(clip);
  part(".score").textContent = clip.score?.toFixed(2) ?? "";

  const label = part(".label");
  label.value = clip.label;
  label.oninput = () => label.classList.remove("saved");
  label.addEventListener("keydown", (event) => event.key === "Enter" && label.blur());
  label.onchange = async () => {
    label.value = (await post("label", { clip, label: label.value })).label;
    label.classList.add("saved");
    await refreshSummary();
  };

  const play = clip.still ? () => {} : player(element, clip);
  part(".play").hidden = clip.still;
  part(".play").onclick = () => play(part(".play").getAttribute("aria-pressed") !== "true");
  part(".like").hidden = !onChoose;
  if (onChoose) {
    part(".like").onclick = () => onChoose(clip);
    part(".like").onpointerenter = (event) => event.pointerType === "mouse" && play(true);
    part(".screen").onpointerleave = (event) => event.pointerType === "mouse" && play(false);
  } else {
    play(true);
  }
  return element;
}

export function empty(container) {
  for (const video of container.querySelectorAll("video")) {
    const address = video.src;
    video.removeAttribute("src");
    video.load(); // stops a fetch that would otherwise find its blob gone
    URL.revokeObjectURL(address);
  }
  container.replaceChildren();
}
