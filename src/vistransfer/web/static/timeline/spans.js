// Spans of time. A lane is an array of spans that are in order and do not overlap.

export const toMillisecond = (seconds) => Math.round(1000 * seconds) / 1000;
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sameTimes = (a, b) => a.start === b.start && a.end === b.end;
export const sameMark = (a, b) =>
  sameTimes(a, b) && a.class_id === b.class_id && a.probability === b.probability;

// The index of the first span that ends after `time`.
export function firstAfter(lane, time) {
  let [low, high] = [0, lane.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lane[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function spanAt(lane, time) {
  const span = lane[firstAfter(lane, time)];
  return span?.start <= time ? span : undefined;
}

export function overlapping(lane, { start, end }) {
  const first = firstAfter(lane, start);
  let last = first;
  while (lane[last]?.start < end) last++;
  return lane.slice(first, last);
}

// The parts of `span` that nothing in the lane covers.
export function uncovered(lane, span) {
  const parts = [];
  let { start } = span;
  for (const cover of overlapping(lane, span)) {
    if (start < cover.start) parts.push({ ...span, start, end: cover.start });
    start = cover.end;
  }
  return start < span.end ? [...parts, { ...span, start }] : parts;
}

// The edit that clears `span` in a lane and puts `marks` there. Neighbours are trimmed to fit.
export function overwriting(lane, span, marks = []) {
  const remove = overlapping(lane, span);
  return { remove, add: [...remove.flatMap((mark) => uncovered([span], mark)), ...marks] };
}

// Apply an edit to a lane in place, whatever is in its way.
export function removeFrom(lane, mark) {
  const index = firstAfter(lane, mark.start);
  if (lane[index] && sameMark(lane[index], mark)) lane.splice(index, 1);
}

export function paintOn(lane, mark) {
  const { remove, add } = overwriting(lane, mark, [mark]);
  add.sort((a, b) => a.start - b.start);
  lane.splice(firstAfter(lane, mark.start), remove.length, ...add);
}

// As 1:05, or 2:01:05.250 with three decimals.
export function clock(seconds, decimals = 0) {
  const units = 10 ** decimals;
  const rounded = Math.round(seconds * units);
  const whole = Math.floor(rounded / units);
  const two = (number) => String(number % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const front = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`;
  const fraction = decimals ? `.${String(rounded % units).padStart(decimals, "0")}` : "";
  return `${front}:${two(whole)}${fraction}`;
}

export const range = ({ start, end }) => `${clock(start, 1)} – ${clock(end, 1)}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
