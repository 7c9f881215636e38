// Saved and recent searches.

import { api } from "../api.js";
import { h } from "../dom.js";
import { figure } from "../picture.js";
import { link, reload } from "../routes.js";
import { icon, iconButton, notice } from "../widgets.js";
import { number, searchTitle } from "../words.js";
import { deleteSearch } from "./search-actions.js";

export async function searches() {
  const { saved, recent } = await api.get("searches");
  const section = (title, list, advice) =>
    h(
      "section",
      { "aria-label": title },
      h("h2", null, title),
      list.length ? h("div.cards", null, list.map(card)) : h("p.soft", null, advice),
    );
  const content =
    saved.length + recent.length
      ? h(
          "div.page.lists",
          null,
          section("Saved", saved, "Press Save on a search to keep it here."),
          recent.length > 0 && section("Recent", recent),
        )
      : notice(
          "saved",
          "No searches yet",
          "Pick any picture to start one.",
          h("a.button.primary", { href: "#/" }, "Browse the collection"),
        );
  return { title: "Searches", content };
}

function card(search) {
  const covers = search.covers.map((cover) => figure(cover, {}));
  return h(
    "div.card",
    null,
    h(
      "a",
      { href: link(`search/${search.id}`) },
      h("span.covers", null, covers.length ? covers : icon("search")),
      h("b", null, searchTitle(search)),
      h("small", null, `${number(search.yes)} yes · ${number(search.no)} no`),
    ),
    iconButton(
      "delete",
      `Delete ${searchTitle(search)}`,
      async () => (await deleteSearch(search)) && reload(),
    ),
  );
}
