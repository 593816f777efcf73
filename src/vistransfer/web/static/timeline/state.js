// What the screen knows. Marks and classes are shown as stored, with the unsent edits on top.

import { paintOn, removeFrom } from "./spans.js";

export const state = {
  library: null, // fixed while the page is open: its identity, and the formats, keys and colours
  status: null, // the background's work
  overview: { recordings: [], classes: [], doubts: [], learned: null },
  recording: null, // the id of the one that is open
  footage: null, // its duration and frame rate
  stored: [], // its marks as the server has them
  proposals: new Map(), // for each track, its `bouts` and `uncertainty`
  totals: [],
  allTotals: false, // whether the totals are of all recordings

  unsent: [], // edits on their way, oldest first
  refused: [], // edits that met a change from elsewhere, and wait for a decision
  offline: false,
  draft: null, // the edit that a drag would make if it ended now

  classes: new Map(), // by id
  lanes: new Map([["", []]]), // for each track, its marks
  track: "", // the one that commands act on
  selection: null, // a span of that track
  open: new Map(), // for each track, the mark that has begun and not yet ended
};

const listeners = [];
const changes = new Set();

// Call `listener` once after any number of changes to one of `topics`.
export function on(topics, listener) {
  listeners.push({ topics, listener });
}

export function changed(...topics) {
  if (topics.includes("marks")) derive();
  if (!changes.size) queueMicrotask(notify);
  for (const topic of topics) changes.add(topic);
}

function notify() {
  const due = listeners.filter(({ topics }) => topics.some((topic) => changes.has(topic)));
  changes.clear();
  for (const { listener } of due) listener();
}

export const laneOf = (track) => state.lanes.get(track) ?? [];
export const proposedOn = (track) => state.proposals.get(track)?.bouts ?? [];
export const isNone = ({ name }) => name.toLowerCase() === "none";
export const recordingNamed = (id) => state.overview.recordings.find((one) => one.id === id);

// A proposal of "none" has no class until somebody marks that.
export const classOf = (span) =>
  state.classes.get(span.class_id) ?? { name: "none", colour: state.library.none_colour };

// Marks by track, after `edits`. Marks whose class has gone are left out.
export function lanesOf(marks, edits) {
  const lanes = new Map([...state.classes.values()].map(({ track }) => [track, []]));
  const lane = (mark) => lanes.get(state.classes.get(mark.class_id)?.track) ?? [];
  for (const mark of marks) lane(mark).push(mark);
  for (const { remove, add } of edits) {
    for (const mark of remove) removeFrom(lane(mark), mark);
    for (const mark of add) paintOn(lane(mark), mark);
  }
  return lanes;
}

function derive() {
  state.classes = new Map(state.overview.classes.map((one) => [one.id, one]));
  for (const { kind, class_id, fields } of state.unsent) {
    const held = state.classes.get(class_id);
    if (kind === "add-class" || (kind === "alter-class" && held)) {
      state.classes.set(class_id, { ...held, ...fields, id: class_id });
    }
  }
  const own = state.unsent.filter((edit) => edit.kind === "marks" && edit.recording === state.recording);
  state.lanes = lanesOf(state.stored, state.draft ? [...own, state.draft] : own);
  if (!state.lanes.size) state.lanes.set("", []);
  if (!state.lanes.has(state.track)) [state.track] = state.lanes.keys();
}
