// Learning again, what came of it, and the stretches that are worth a look.

import { $, post } from "../shell.js";
import { finish, select } from "./editing.js";
import { sync } from "./outbox.js";
import { play } from "./player.js";
import { openRecording } from "./recordings.js";
import { percent, range, uncovered } from "./spans.js";
import { changed, classOf, laneOf, on, recordingNamed, state } from "./state.js";
import { closeIn } from "./view.js";

const LISTED_DOUBTS = 5;
const visited = new Set();
let asked = false;
let listed = "";

const keyOf = ({ recording, track, start }) => `${recording} ${track} ${start}`;

// The request waits for the edits before it, which are what there is to learn from.
export function learn() {
  finish();
  asked = true;
  changed("saving", "status");
}

on(["saving"], async () => {
  if (!asked || state.unsent.length || state.offline) return;
  asked = false;
  visited.clear();
  state.status = { ...state.status, learning: true, failure: "" };
  await post("timeline/learn").finally(sync);
});

function openDoubts() {
  const isOpen = (doubt) => doubt.recording !== state.recording || uncovered(laneOf(doubt.track), doubt).length;
  return state.overview.doubts.filter(isOpen);
}

async function visit(doubt) {
  visited.add(keyOf(doubt));
  if (!(await openRecording(doubt.recording, doubt.start))) return;
  closeIn(doubt);
  select(doubt, doubt.track);
  play(doubt.end);
}

// Pressed again, it moves on, and comes round to the skipped ones at the end.
export function visitNextDoubt({ here = false } = {}) {
  const doubts = openDoubts().filter(({ recording }) => !here || recording === state.recording);
  if (doubts.every((doubt) => visited.has(keyOf(doubt)))) visited.clear();
  const next = doubts.find((doubt) => !visited.has(keyOf(doubt)));
  return next && visit(next);
}

function doubtRow(doubt) {
  const row = $("doubt-row").content.firstElementChild.cloneNode(true);
  row.querySelector(".where").textContent = `${recordingNamed(doubt.recording)?.name} ${range(doubt)}`;
  row.querySelector(".what").textContent = `${classOf(doubt).name}? ${percent(doubt.probability)}`;
  row.querySelector("button").onclick = () => visit(doubt);
  return row;
}

function workInWords({ doing, described, recordings, share, failure }) {
  const count = `${Math.min(described + 1, recordings)} of ${recordings}${share ? `, ${percent(share)}` : ""}`;
  const words = {
    describing: `Describing recording ${count}`,
    preparing: `Describing the marked recordings first${share ? `, ${percent(share)}` : ""}`,
    learning: "Learning…",
    proposing: "Proposing…",
  };
  return failure ? `Nothing was learned: ${failure}` : (words[doing] ?? "");
}

on(["status"], () => {
  if (!state.status) return;
  $("work").textContent = workInWords(state.status);
  $("work").classList.toggle("failed", Boolean(state.status.failure));
  $("learn").setAttribute("aria-busy", asked || state.status.learning);
  const { learned } = state.overview;
  $("stale").hidden = !learned || learned.revision === state.status.revision;
});

on(["marks"], () => {
  const { learned } = state.overview;
  const doubts = openDoubts().slice(0, LISTED_DOUBTS);
  $("doubt").disabled = !doubts.length;
  $("no-doubts").hidden = doubts.length > 0;
  if (listed === (listed = JSON.stringify([doubts, doubts.map(classOf), learned]))) return;
  $("doubts").replaceChildren(...doubts.map(doubtRow));
  const figure = typeof learned?.accuracy === "number" ? percent(learned.accuracy) : learned ? "unknown" : "–";
  $("held-out").textContent = $("held-out-brief").textContent = figure;
  $("held-out-brief").parentElement.hidden = $("timeline-model").hidden = !learned;
  if (!learned) return;
  $("verdicts").replaceChildren(...learned.summary.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
});
