// What the keys and buttons do to marks. Each command is one edit, and so one step of undo.

import { perform } from "./history.js";
import { randomId } from "./outbox.js";
import { now, seek } from "./player.js";
import { firstAfter, overlapping, overwriting, sameTimes, spanAt, uncovered } from "./spans.js";
import { changed, isNone, laneOf, proposedOn, state } from "./state.js";

const lane = () => laneOf(state.track);
const own = ({ start, end }, class_id) => ({ start, end, class_id, probability: null });

export function edit({ remove = [], add = [] }) {
  perform({ kind: "marks", recording: state.recording, remove, add });
}

export function select(span, track = state.track) {
  Object.assign(state, { track, selection: span ? { start: span.start, end: span.end } : null });
  changed("selection");
}

export function selectedMark() {
  const mark = state.selection && spanAt(lane(), state.selection.start);
  return mark && sameTimes(mark, state.selection) ? mark : undefined;
}

// The selected mark or, with nothing selected, the one under the playhead.
const currentMark = () => (state.selection ? selectedMark() : spanAt(lane(), now()));

export function addClass(name, track = state.track) {
  const classes = [...state.classes.values()];
  const { shortcuts, colours, none_colour } = state.library;
  const uses = (colour) => classes.filter((one) => one.colour === colour).length;
  // The server has the last word on the key and colour. These stand in until it answers.
  const shortcut = [...shortcuts].find((key) => classes.every((one) => one.shortcut !== key)) ?? "";
  const colour = colours.reduce((best, other) => (uses(other) < uses(best) ? other : best));
  const look = isNone({ name }) ? { shortcut: "", colour: none_colour } : { shortcut, colour };
  const class_id = randomId();
  perform({ kind: "add-class", class_id, fields: { name, track, ...look } });
  return state.classes.get(class_id);
}

export function noneOn(track) {
  const held = [...state.classes.values()].find((one) => one.track === track && isNone(one));
  return held ?? addClass("none", track);
}

function paint(span, { id, track }) {
  if (span.start < span.end) edit(overwriting(laneOf(track), span, [own(span, id)]));
}

export function openSpan({ start }, time = now()) {
  return { start: Math.min(start, time), end: Math.max(start, time) };
}

// End the marks that have begun, on some tracks or on all.
export function finish(tracks = [...state.open.keys()], time = now()) {
  for (const track of tracks) {
    const begun = state.open.get(track);
    state.open.delete(track);
    if (state.classes.has(begun?.class_id)) paint(openSpan(begun, time), state.classes.get(begun.class_id));
  }
  changed("selection");
}

// A class's key names the selection. With none, it begins a mark, or ends the one that it began.
export function press(chosen) {
  const [begun, time] = [state.open.get(chosen.track), now()];
  if (state.selection && !begun) {
    paint(state.selection, chosen);
  } else {
    finish([chosen.track], time);
    if (begun?.class_id !== chosen.id) state.open.set(chosen.track, { start: time, class_id: chosen.id });
  }
  select(null, chosen.track);
}

export function cancel() {
  state.open.clear();
  select(null);
}

export function noneSoFar() {
  finish();
  const gaps = uncovered(lane(), { start: 0, end: now() });
  const none = gaps.length && noneOn(state.track);
  edit({ add: gaps.map((gap) => own(gap, none.id)) });
}

export function split() {
  const [time, mark] = [now(), spanAt(lane(), now())];
  if (!mark || mark.start === time) return;
  const later = { ...mark, start: time };
  edit({ remove: [mark], add: [{ ...mark, end: time }, later] });
  select(later);
}

// Join a mark with the next, or all the marks in a selected stretch. The first gives the class.
export function merge() {
  const mark = currentMark();
  const index = mark && lane().indexOf(mark);
  const remove = mark ? lane().slice(index, index + 2) : state.selection ? overlapping(lane(), state.selection) : [];
  if (remove.length < 2) return;
  const joined = { ...remove[0], end: remove.at(-1).end };
  joined.probability = remove.find((one) => one.probability !== null)?.probability ?? null;
  edit({ remove, add: [joined] });
  select(joined);
}

export function erase() {
  const span = state.selection ?? currentMark();
  if (span) edit(overwriting(lane(), span));
  select(null);
}

// The edit that moves one end of a mark. A neighbour that touches that end follows, if `joined`.
export function moving(marks, mark, side, time, joined) {
  const [opposite, toward] = side === "end" ? ["start", 1] : ["end", -1];
  const neighbour = marks[marks.indexOf(mark) + toward];
  const moved = { ...mark, [side]: time };
  if (moved.start >= moved.end) return null;
  if (joined && neighbour?.[opposite] === mark[side]) {
    const follower = { ...neighbour, [opposite]: time };
    if (follower.start < follower.end) return { remove: [mark, neighbour], add: [moved, follower], moved };
  }
  const { remove, add } = overwriting(marks.filter((other) => other !== mark), moved, [moved]);
  return { remove: [mark, ...remove], add, moved };
}

export function moveToPlayhead(side) {
  const mark = currentMark();
  const change = mark && moving(lane(), mark, side, now(), true);
  if (!change) return;
  edit(change);
  select(change.moved);
}

// The proposal at `time`, cut down to the unmarked stretch that holds that time.
export function proposalAt(track, time) {
  const bout = spanAt(proposedOn(track), time);
  return bout && spanAt(uncovered(laneOf(track), bout), time);
}

// Proposals only ever fill time that is not marked.
function accepted(track, span) {
  return overlapping(proposedOn(track), span).flatMap((bout) => {
    const [start, end] = [Math.max(bout.start, span.start), Math.min(bout.end, span.end)];
    return uncovered(laneOf(track), { start, end }).map((part) => {
      const class_id = state.classes.has(bout.class_id) ? bout.class_id : noneOn(track).id;
      return { ...part, class_id, probability: bout.probability };
    });
  });
}

export function accept() {
  const span = state.selection ?? proposalAt(state.track, now());
  if (!span) return;
  edit({ add: accepted(state.track, span) });
  const rest = uncovered(lane(), { start: span.end, end: state.footage.duration })[0];
  goTo(rest && proposalAt(state.track, rest.start));
}

export function acceptAll() {
  const whole = { start: 0, end: state.footage.duration };
  edit({ add: [...state.proposals.keys()].flatMap((track) => accepted(track, whole)) });
  select(null);
}

function goTo(span) {
  if (span) seek(span.start);
  select(span);
}

// Select the next or previous bout: a mark, or a proposal where nothing is marked.
export function walk(toward) {
  const proposed = proposedOn(state.track).flatMap((bout) => uncovered(lane(), bout));
  const bouts = [...lane(), ...proposed].sort((a, b) => a.start - b.start);
  const from = state.selection?.start ?? now();
  const index = firstAfter(bouts, from);
  const isOnIt = state.selection && bouts[index]?.start <= from;
  const bout = toward > 0 ? bouts[isOnIt ? index + 1 : index] : bouts.findLast((one) => one.start < from);
  if (bout) goTo(bout);
}
