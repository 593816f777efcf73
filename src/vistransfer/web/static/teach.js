// Questions about pairs. An answer is stored before the next pair appears; the refit runs behind.

import { $, card, empty, get, post } from "./clips.js";

let pair = null;
let waiting = false;
let refitting = false;
let stale = false;

function showQuestion(question) {
  const { same, different, skipped } = question.counts;
  pair = question.pair;
  empty($("pair"));
  $("pair").append(...(pair ?? []).map((clip) => card(clip)));
  $("prompt").textContent = pair ? "Is this the same action?" : "There is no pair left to ask about.";
  $("answered").textContent = same + different;
  $("tally").textContent = `${same} same, ${different} not same, ${skipped} skipped`;
  for (const id of ["same", "different", "skip"]) $(id).disabled = !pair;
  $("undo").disabled = same + different + skipped === 0;
}

async function refit() {
  stale = true;
  if (refitting) return;
  $("estimate").setAttribute("aria-busy", (refitting = true));
  try {
    while (stale) {
      stale = false;
      const { accuracy, fitted, verdict } = await get("estimate");
      $("accuracy").textContent = accuracy === null ? "–" : `${Math.round(100 * accuracy)}%`;
      $("verdict").textContent = verdict;
      $("model").hidden = !fitted;
    }
  } finally {
    $("estimate").setAttribute("aria-busy", (refitting = false));
  }
}

// A second key press must not answer a pair that has not been seen yet.
async function step(request) {
  if (waiting) return;
  $("pair").setAttribute("aria-busy", (waiting = true));
  try {
    showQuestion(await request());
  } finally {
    $("pair").setAttribute("aria-busy", (waiting = false));
  }
  await refit();
}

const answer = (same) => step(() => post("answer", { a: pair[0], b: pair[1], same }));

export const openTeach = () => step(() => get("question"));

$("same").onclick = () => answer(true);
$("different").onclick = () => answer(false);
$("skip").onclick = () => answer(null);
$("undo").onclick = () => step(() => post("undo"));

addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if ($("teach").hidden || event.repeat || isShortcut || event.target.matches("input")) return;
  for (const button of document.querySelectorAll("[aria-keyshortcuts]")) {
    if (button.getAttribute("aria-keyshortcuts") === event.key.toLowerCase()) button.click();
  }
});
