// The card that shows one clip. Names only ever become textContent.

import { $, onSummary, post, refreshSummary, report, request } from "./shell.js";

function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const rest = `${tenths % 600 < 100 ? "0" : ""}${(tenths % 600) / 10}`;
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export function timeRange(clip) {
  return clip.still || clip.end === null ? "" : `${clock(clip.start)} – ${clock(clip.end)}`;
}

// A clip plays while the pointer is over it, or from one press of its button to the next.
function attachPlayer(element, clip, playsAtOnce) {
  const [screen, video, button, picture] = [".screen", "video", ".play", "img"].map((selector) =>
    element.querySelector(selector),
  );
  let [pinned, hovered, loading] = [playsAtOnce, false, null];

  async function load() {
    const blob = await request(`api/preview?${clip.media}`, {}, (response) => response.blob());
    if (screen.dataset.trouble) picture.src = picture.src; // it failed too, and is fetched again
    delete screen.dataset.trouble;
    if (element.isConnected) video.src = URL.createObjectURL(blob);
  }

  async function update() {
    button.ariaPressed = pinned;
    try {
      if (pinned || hovered) await (loading ??= load());
    } catch (error) {
      [loading, pinned, button.ariaPressed] = [null, false, false];
      screen.dataset.trouble = error.offline ? "Not loaded. Press play to try again" : error.message;
    }
    // The pointer may have left while the video was loading.
    video.hidden = !(pinned || hovered) || !video.src;
    if (video.hidden) video.pause();
    else video.play().catch(() => {});
  }

  button.onclick = () => {
    [pinned, hovered] = [!pinned, false];
    update();
  };
  element.querySelector(".like").onpointerenter = (event) => {
    hovered = event.pointerType === "mouse";
    update();
  };
  screen.onpointerleave = () => {
    hovered = false;
    update();
  };
  if (playsAtOnce) update();
}

function attachName(element, clip) {
  const [field, retry] = [element.querySelector(".label"), element.querySelector(".retry")];
  let saving = Promise.resolve();

  function mark(state) {
    for (const name of ["saving", "saved", "failed"]) field.classList.toggle(name, name === state);
    field.ariaInvalid = state === "failed";
    if (state !== "saving") retry.hidden = state !== "failed";
  }

  async function send(label) {
    try {
      const saved = await post("label", { clip, label });
      if (field.value !== label) return; // the user has typed on
      field.value = field.defaultValue = saved.label;
      if (document.activeElement === retry) field.focus();
      mark("saved");
      refreshSummary().catch(() => {});
    } catch (error) {
      mark("failed");
      report(error);
    }
  }

  function save() {
    if (field.classList.contains("saving") || field.classList.contains("saved")) return;
    const label = field.value;
    mark("saving");
    saving = saving.then(() => send(label)); // in order, so that the last one typed stands
  }

  field.defaultValue = clip.label;
  field.oninput = () => mark(null);
  field.onchange = retry.onclick = save;
  // Enter also confirms a name that was not changed.
  field.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) save();
  };
}

// With `onChoose` a card plays under the pointer and can be clicked; without, it plays at once.
export function card(clip, onChoose) {
  const element = document.importNode($("card").content.firstElementChild, true);
  const part = (selector) => element.querySelector(selector);
  part("img").onerror = () => (part(".screen").dataset.trouble ??= "Cannot be shown");
  part("img").loading = onChoose ? "lazy" : "eager";
  part("img").src = `api/thumbnail?${clip.media}`;
  part("bdi").textContent = part(".file").title = clip.name;
  part(".time").textContent = timeRange(clip);
  part(".score").textContent = clip.score?.toFixed(2) ?? "";
  part(".play").hidden = clip.still;
  part(".like").hidden = !onChoose;
  part(".like").onclick = () => onChoose(clip);
  attachName(element, clip);
  if (!clip.still) attachPlayer(element, clip, !onChoose);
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

let listed;

onSummary(({ classes }) => {
  // Replacing the options would close a list that is open.
  if (listed === (listed = JSON.stringify(classes))) return;
  $("classes").replaceChildren(...classes.map((name) => new Option(name)));
});

addEventListener("beforeunload", (event) => {
  if (document.querySelector(".label.saving, .label.failed")) event.preventDefault();
});
