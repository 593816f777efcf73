// The Timeline screen as the shell sees it. Its markup and modules load when it is first opened.

import { $, request } from "../shell.js";

let loading;

async function load() {
  $("timeline").innerHTML = await request("timeline/screen.html", {}, (response) => response.text());
  return import("./screen.js");
}

export async function open(query) {
  loading ??= load().catch((error) => {
    loading = null;
    throw error;
  });
  const screen = await loading;
  if (!$("timeline").hidden) await screen.open(query);
}

export const close = () => loading?.then((screen) => screen.close());
