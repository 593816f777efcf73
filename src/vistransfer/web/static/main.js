// Switching between the two views, and showing whatever goes wrong.

import { $, refreshSummary } from "./clips.js";
import { openSearch } from "./search.js";
import { openTeach } from "./teach.js";

const VIEWS = { search: openSearch, teach: openTeach };
let dismissal;

async function route() {
  const wanted = location.hash === "#teach" ? "teach" : "search";
  for (const name of Object.keys(VIEWS)) {
    $(name).hidden = name !== wanted;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === wanted ? "page" : null;
  }
  scrollTo(0, 0);
  await VIEWS[wanted](await refreshSummary());
}

addEventListener("unhandledrejection", ({ reason }) => {
  $("error").textContent = reason.message;
  $("error").hidden = false;
  clearTimeout(dismissal);
  dismissal = setTimeout(() => ($("error").hidden = true), 8000);
});
addEventListener("hashchange", route);
route();
