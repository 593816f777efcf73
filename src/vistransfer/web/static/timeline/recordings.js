// Choosing a recording, and opening it.

import { $, get } from "../shell.js";
import { finish, select } from "./editing.js";
import { perform } from "./history.js";
import { refetch } from "./outbox.js";
import { load, seek, showTrouble, unload } from "./player.js";
import { changed, on, recordingNamed, state } from "./state.js";
import { reveal, showFirst } from "./view.js";

let listed = "";

// Resolves to whether it is open. Nothing can be marked while it is on its way.
export async function openRecording(id, time = 0) {
  finish();
  if (id === state.recording && state.footage) {
    seek(time);
    reveal(time);
    return true;
  }
  unload();
  Object.assign(state, { recording: id, footage: null, stored: [], proposals: new Map(), totals: [] });
  select(null);
  changed("marks", "overview", "time");
  history.replaceState(history.state, "", `#timeline?recording=${id}`);
  try {
    const [footage, { marks }] = await Promise.all(
      ["recording", "marks"].map((part) => get(`timeline/${part}`, { recording: id })),
    );
    if (id !== state.recording) return false;
    Object.assign(state, { footage, stored: marks });
    changed("marks");
    showFirst(time);
    load(time);
    return true;
  } catch (error) {
    if (id === state.recording) showTrouble(error.message);
    return false;
  } finally {
    refetch();
  }
}

export function openNeighbour(toward) {
  const present = state.overview.recordings.filter((one) => one.present);
  const next = present[present.findIndex(({ id }) => id === state.recording) + toward];
  return next && openRecording(next.id);
}

function optionFor({ id, name, marks, present, unreadable }) {
  const remarks = [marks && `${marks} marked`, !present && "missing", unreadable && "unreadable"].filter(Boolean);
  return new Option(remarks.length ? `${name} (${remarks.join(", ")})` : name, id);
}

on(["overview"], () => {
  const { recordings } = state.overview;
  if (listed !== (listed = JSON.stringify(recordings))) $("recording").replaceChildren(...recordings.map(optionFor));
  $("recording").value = state.recording;
  const open = recordingNamed(state.recording);
  if (document.activeElement !== $("group")) $("group").value = open?.group ?? "";
  $("file-changed").hidden = !open?.changed;
});

$("recording").onchange = () => openRecording(Number($("recording").value));
$("group").onchange = () => perform({ kind: "group", recording: state.recording, name: $("group").value });
