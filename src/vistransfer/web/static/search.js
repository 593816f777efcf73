// The grid: a spread of the library, or the moments that match words or a clip.

import { $, card, empty, get, timeRange } from "./clips.js";

let shown;

async function load(view) {
  $("more").hidden = true;
  $("grid").setAttribute("aria-busy", true);
  try {
    const query = { ...view.query, page: view.page, taught: $("taught").checked };
    const { clips, more } = await get(view.query ? "search" : "clips", query);
    if (view !== shown) return;
    if (view.page++ === 0) empty($("grid"));
    $("grid").append(...clips.map((clip) => card(clip, showLike)));
    $("more").hidden = !more;
  } finally {
    if (view === shown) $("grid").setAttribute("aria-busy", false);
  }
}

function show(heading, query, example) {
  $("heading").textContent = heading;
  $("clear").hidden = !query;
  $("example").hidden = !example;
  if (example) $("example").src = `api/thumbnail?${example.media}`;
  $("use-taught").classList.toggle("applies", Boolean(example));
  $("text").value = query?.text ?? "";
  scrollTo(0, 0);
  shown = { query, page: 0 };
  return load(shown);
}

function showLike(clip) {
  const query = { file: clip.file, window: clip.window };
  return show(`Like ${clip.name} ${timeRange(clip)}`, query, clip);
}

function showAll() {
  return show("Click a clip to find more like it");
}

export function openSearch({ counts }) {
  $("use-taught").hidden = !counts.enough;
  return shown ? undefined : showAll();
}

$("words").onsubmit = (event) => {
  event.preventDefault();
  const text = $("text").value.trim();
  return text ? show(`Matching “${text}”`, { text }) : showAll();
};
$("clear").onclick = showAll;
$("more").onclick = () => load(shown);
$("taught").onchange = () => load((shown = { query: shown.query, page: 0 }));
