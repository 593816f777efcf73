// Undo and redo, of this tab's own edits. Each is a new edit, so it cannot overwrite another tab's.

import { replies, send } from "./outbox.js";
import { changed } from "./state.js";

export const history = { undo: [], redo: [] };

export function perform(content) {
  if (content.kind === "marks" && !content.remove.length && !content.add.length) return;
  history.undo.push(send(content));
  history.redo = [];
}

function reverse(from, to) {
  const edit = from.pop();
  if (!edit) return undefined;
  const { kind, recording, remove, add, token } = edit;
  to.push(send(kind === "marks" ? { kind, recording, remove: add, add: remove } : { kind: "undo", of: token }));
  return edit;
}

export const undo = () => reverse(history.undo, history.redo);
export const redo = () => reverse(history.redo, history.undo);

replies.addEventListener("dropped", ({ detail }) => {
  for (const side of ["undo", "redo"]) history[side] = history[side].filter((edit) => edit !== detail.edit);
  changed("saving");
});
