// Saying whether edits are on the disk, settling clashes with other tabs, and files in and out.

import { $, get, request } from "../shell.js";
import { history, perform } from "./history.js";
import { forget, replies } from "./outbox.js";
import { sameMark, spanAt } from "./spans.js";
import { lanesOf, on, state } from "./state.js";

const MAX_IMPORT_BYTES = 20 * 2 ** 20;

function savingInWords() {
  const waiting = state.unsent.length + state.refused.length;
  if (state.offline) return waiting ? `No connection: ${waiting} not saved yet` : "No connection";
  if (state.refused.length) return `${waiting} not saved`;
  return waiting ? "Saving…" : state.open.size ? "Marking…" : "Saved";
}

on(["saving", "selection"], () => {
  $("saving").textContent = savingInWords();
  $("saving").classList.toggle("failed", state.offline || state.refused.length > 0);
  $("undo-edit").disabled = !history.undo.length;
  $("redo-edit").disabled = !history.redo.length;
  $("clash").hidden = !state.refused.length;
  $("clash-cause").textContent = `Not saved, because ${state.refused[0]?.cause}.`;
});

// The same edits again, now made in knowledge of what is stored.
async function insist() {
  for (const recording of new Set(state.refused.map((edit) => edit.recording))) {
    const { marks } = await get("timeline/marks", { recording });
    const edits = state.refused.filter((edit) => edit.recording === recording);
    if (edits.some(({ add }) => add.some(({ class_id }) => !state.classes.has(class_id)))) {
      throw new Error("A class of these marks has been deleted. Undo that where it was done, or discard them.");
    }
    const [before, after] = [lanesOf(marks, []), lanesOf(marks, edits)];
    const lacking = (some, others) =>
      [...some].flatMap(([track, lane]) =>
        lane.filter((mark) => !sameMark(mark, spanAt(others.get(track), mark.start) ?? {})),
      );
    perform({ kind: "marks", recording, remove: lacking(before, after), add: lacking(after, before) });
    edits.forEach(forget);
  }
}

$("insist").onclick = insist;
$("give-way").onclick = () => state.refused.forEach(forget);

// Several imported files each have their say, and the next quiet edit clears it all.
replies.addEventListener("stored", ({ detail: { edit, notes } }) => {
  const isImport = edit.kind === "import";
  const kept = isImport && $("notes").textContent ? [$("notes").textContent, "\n"] : [];
  $("notes").textContent = [...kept, isImport ? `${edit.name}: ` : "", notes.join(" ")].join("");
});
$("notes").onclick = () => $("notes").replaceChildren();

function asBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").at(-1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

$("import").onclick = () => $("import-files").click();
$("import-files").onchange = async () => {
  const files = [...$("import-files").files];
  $("import-files").value = "";
  $("notes").replaceChildren();
  for (const file of files) {
    if (file.size > MAX_IMPORT_BYTES) throw new Error(`${file.name} is over 20 MB; give it to serve --marks.`);
    perform({ kind: "import", name: file.name, content: await asBase64(file), replace: $("replace").checked });
  }
};

$("export").onclick = async () => {
  if (state.unsent.length || state.refused.length) throw new Error("Some edits are not saved yet, and would be missing.");
  const query = new URLSearchParams({ suffix: $("format").value, proposals: $("with-proposals").checked });
  const read = async (response) => [response.headers.get("Content-Disposition"), await response.blob()];
  const [disposition, content] = await request(`api/timeline/export?${query}`, {}, read);
  const [, download] = /filename="(.+)"/.exec(disposition);
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
};

export function listFormats() {
  const options = Object.entries(state.library.formats).map(([suffix, name]) => new Option(`${name} (${suffix})`, suffix));
  $("format").replaceChildren(...options);
}
