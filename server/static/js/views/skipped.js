// The files that could not be indexed, and why.

import { api } from "../api.js";
import { h } from "../dom.js";
import { reload } from "../routes.js";
import { store } from "../store.js";
import { button, notice } from "../widgets.js";
import { count } from "../words.js";

export async function skipped({ signal }) {
  const { edition, status } = store;
  store.on(
    ["status"],
    () => (store.edition !== edition || store.status.skipped !== status.skipped) && reload(),
    signal,
  );
  const rows = h("tbody");
  const more = button("Show more", load);

  async function load() {
    const { total, files } = await api.peek("skipped", { offset: rows.children.length });
    rows.append(
      ...files.map(({ path, reason }) => h("tr", null, h("td", null, path), h("td", null, reason))),
    );
    more.hidden = rows.children.length >= total;
    return total;
  }

  const total = await load();
  const intro = h(
    "header.intro",
    null,
    h("h1", null, count(total, "skipped file")),
    h(
      "p",
      null,
      "The next indexing run tries a file again if it has changed, or if the cause may have passed.",
    ),
  );
  const table = h(
    "table",
    null,
    h("thead", null, h("tr", null, h("th", null, "File"), h("th", null, "Why"))),
    rows,
  );
  const content = total
    ? h("div.page.lists", null, intro, table, more)
    : notice("yes", "No file was skipped", "Every picture file found so far is searchable.");
  return { title: "Skipped files", content };
}
