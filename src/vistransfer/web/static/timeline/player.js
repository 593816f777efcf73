// The picture and its clock. Times that go into marks are the starts of frames.

import { $ } from "../shell.js";
import { playPieces } from "./pieces.js";
import { clamp, clock, toMillisecond } from "./spans.js";
import { changed, on, state } from "./state.js";

const SPEEDS = [...$("speed").options].map((option) => Number(option.value));
const video = $("player");
let loaded = new AbortController();
let stopAt = null;

// Times are rounded to a millisecond, so a frame's start may lie just before the frame.
const frameAt = (time) => Math.floor((time + 0.001) * state.footage.rate);

export function snap(time) {
  const { duration, rate } = state.footage;
  return time > duration - 0.5 / rate ? duration : toMillisecond(Math.max(Math.round(time * rate), 0) / rate);
}

export function now() {
  if (!state.footage) return 0;
  const { duration, rate } = state.footage;
  const isOver = video.ended || video.currentTime >= duration - 0.001;
  return isOver ? duration : toMillisecond(frameAt(video.currentTime) / rate);
}

export const isPlaying = () => !video.paused;

export function seek(time) {
  const { duration, rate } = state.footage;
  stopAt = null;
  // The middle of a frame, so that no rounding shows its neighbour.
  video.currentTime = clamp((frameAt(Math.max(time, 0)) + 0.5) / rate, 0, duration);
  changed("time");
}

export function step(frames) {
  video.pause();
  seek(now() + frames / state.footage.rate);
}

export function play(until = null) {
  stopAt = until;
  video.play().catch(() => {}); // a pause or another recording may come first
}

export const pause = () => video.pause();
export const toggle = () => (video.paused ? play() : pause());

export function changeSpeed(steps) {
  const index = clamp(SPEEDS.indexOf(video.playbackRate) + steps, 0, SPEEDS.length - 1);
  video.defaultPlaybackRate = video.playbackRate = $("speed").value = SPEEDS[index];
}

export function showTrouble(message) {
  $("trouble").textContent = message;
}

export function unload() {
  loaded.abort();
  video.removeAttribute("src");
  video.load();
  showTrouble("");
}

// The browser gets the file itself where it may be able to play it, and else converted pieces.
export function load(time, converted = !state.footage.playable) {
  unload();
  const { signal } = (loaded = new AbortController());
  const { recording, footage } = state;
  $("silent").hidden = !converted;
  $("sound").hidden = converted;
  if (converted) {
    playPieces(video, { recording, ...footage }, signal, showTrouble);
    video.addEventListener("error", () => showTrouble("This browser cannot play H.264."), { signal });
  } else {
    const fallBack = () => load(now(), true);
    video.src = `api/timeline/video?recording=${recording}`;
    video.addEventListener("error", fallBack, { signal });
    video.addEventListener("loadedmetadata", () => video.videoWidth || fallBack(), { signal });
  }
  seek(time);
}

function tick() {
  if (stopAt !== null && now() >= stopAt) step(frameAt(stopAt) - frameAt(now()) - 1);
  changed("time");
  if (!video.paused) requestAnimationFrame(tick);
}

for (const type of ["play", "pause", "emptied"]) {
  video.addEventListener(type, () => $("play").setAttribute("aria-pressed", !video.paused));
}
video.addEventListener("play", tick);
video.onclick = toggle;
$("speed").onchange = () => (video.defaultPlaybackRate = video.playbackRate = Number($("speed").value));
$("sound").onclick = () => $("sound").setAttribute("aria-pressed", !(video.muted = !video.muted));

on(["time"], () => {
  $("time").textContent = clock(now(), 2);
  $("duration").textContent = clock(state.footage?.duration ?? 0);
});
