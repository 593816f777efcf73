// The stretch of the recording that the lanes show.

import { now } from "./player.js";
import { clamp } from "./spans.js";
import { changed, state } from "./state.js";

const [FEWEST_FRAMES, FIRST_SECONDS] = [20, 180];

export const view = { start: 0, end: 1 };
export const viewLength = () => view.end - view.start;

export function show(start, length = viewLength()) {
  const { duration, rate } = state.footage;
  const shown = Math.min(Math.max(length, FEWEST_FRAMES / rate), duration);
  view.start = clamp(start, 0, duration - shown);
  view.end = view.start + shown;
  changed("view");
}

export const showFirst = (time) => show(time - FIRST_SECONDS / 4, FIRST_SECONDS);
export const showAll = () => show(0, state.footage.duration);

// `anchor` is the time that stays where it is.
export function zoom(factor, anchor = clamp(now(), view.start, view.end)) {
  const share = (anchor - view.start) / viewLength();
  show(view.start, viewLength() / factor);
  show(anchor - share * viewLength());
}

export function reveal(time) {
  if (time < view.start || time > view.end) show(time - viewLength() / 5);
}

// Near enough to make out a short span, with some of what surrounds it.
export function closeIn({ start, end }) {
  const length = clamp(viewLength(), 2 * (end - start), 25 * (end - start));
  if (length !== viewLength() || start < view.start || end > view.end) show((start + end - length) / 2, length);
}
