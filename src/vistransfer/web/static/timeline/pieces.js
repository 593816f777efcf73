// Feeding a video element with pieces that the server converts on demand.

import { request as ask } from "../shell.js";

const TYPE = 'video/mp4; codecs="avc1.42C01F"';
const [LONGEST_PIECE, SECONDS_AHEAD, SECONDS_KEPT, RETRY_MS] = [8, 10, 120, 1000];

const next = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

// Play until `signal` aborts. `onTrouble` gets a message, or "" once all is well again.
export async function playPieces(video, { recording, duration }, signal, onTrouble) {
  const source = new MediaSource();
  video.src = URL.createObjectURL(source);
  await next(source, "sourceopen");
  if (signal.aborted) return;
  URL.revokeObjectURL(video.src);
  source.duration = duration;
  const buffer = source.addSourceBuffer(TYPE);
  let request;
  let wake = () => {};
  const stir = () => {
    const time = video.currentTime;
    if (request && (time > request.end || bufferedUntil(buffer, time) < request.start - 0.1)) {
      request.controller.abort(); // the viewer has gone elsewhere
    }
    wake();
  };
  for (const type of ["seeking", "timeupdate", "ratechange"]) video.addEventListener(type, stir, { signal });
  signal.addEventListener("abort", () => (request?.controller.abort(), wake()));

  while (!signal.aborted) {
    const time = video.currentTime;
    const until = bufferedUntil(buffer, time);
    const isComplete = until > duration - 0.01;
    if (isComplete && source.readyState === "open") source.endOfStream();
    if (isComplete || until - time > SECONDS_AHEAD * video.playbackRate) {
      await new Promise((resolve) => (wake = resolve));
      continue;
    }
    // The first piece after a seek is short, so that the picture comes quickly.
    const start = Math.floor(until + 0.01);
    const length = Math.min(Math.max(Math.ceil(2 * (until - time)), 1), LONGEST_PIECE);
    request = { start, end: Math.min(start + length, duration), controller: new AbortController() };
    try {
      const bytes = await fetchPiece(recording, request);
      await discardFarFrom(buffer, time, duration);
      buffer.timestampOffset = start;
      buffer.appendBuffer(bytes);
      await next(buffer, "updateend");
      onTrouble("");
    } catch (error) {
      if (request.controller.signal.aborted || signal.aborted) continue;
      onTrouble(error.message);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } finally {
      request = null;
    }
  }
}

function fetchPiece(recording, { start, end, controller }) {
  const query = new URLSearchParams({ recording, start, seconds: Math.ceil(end - start) });
  return ask(`api/timeline/piece?${query}`, { signal: controller.signal }, (reply) => reply.arrayBuffer());
}

function bufferedUntil({ buffered }, time) {
  for (let i = 0; i < buffered.length; i++) {
    if (buffered.start(i) <= time && time <= buffered.end(i)) return buffered.end(i);
  }
  return time;
}

async function discardFarFrom(buffer, time, duration) {
  const second = Math.floor(time);
  for (const [start, end] of [[0, second - SECONDS_KEPT], [second + 2 * SECONDS_KEPT, duration]]) {
    if (start >= end || !buffer.buffered.length) continue;
    buffer.remove(start, end);
    await next(buffer, "updateend");
  }
}
