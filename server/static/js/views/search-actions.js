// What can be done with a search as a whole: name it, export it, make it a label, delete it.

import { api } from "../api.js";
import { askLabel, askText, confirmDelete } from "../dialogs.js";
import { h } from "../dom.js";
import { go } from "../routes.js";
import { button, iconButton, reword, toast, whileBusy } from "../widgets.js";
import { searchTitle } from "../words.js";
import { exportMatches } from "./search-export.js";

/** Resolves to whether it was deleted. */
export async function deleteSearch(search) {
  const advice = "Its marks and uploaded examples go with it. Your picture files are not touched.";
  if (!(await confirmDelete(`Delete “${searchTitle(search)}”?`, advice))) return false;
  await api.delete(`searches/${search.id}`);
  return true;
}

export function searchActions(page) {
  const { visit, signal } = page;
  const suggestion = () => visit.round.name ?? visit.round.text ?? "";

  async function save() {
    const advice = "It stays under Searches, and takes in newly indexed pictures each time you open it.";
    const name = await askText("Name this search", advice, suggestion(), "Save");
    if (!name) return;
    await page.request("patch", "", { name }, 0);
    toast("Saved under Searches.");
  }

  async function makeLabel() {
    if (visit.held != null) await page.update();
    const all = h("input", { type: "checkbox" });
    const option = h("label.row", null, all, "Also say yes to every match above the line");
    const advice = "Your marks become the label's answers. Boxes that it has already are kept.";
    const name = await askLabel("Use as a label", advice, suggestion(), "Make label", option);
    if (!name) return;
    const body = { label: name, matches: all.checked };
    const { label } = await whileBusy("Labelling…", () =>
      api.post(`${page.path}/label`, visit.filters, body),
    );
    go("labels", { label });
  }

  const heading = h("h1");
  const saver = button("Save", save, { symbol: "saved" });
  const remove = async () => (await deleteSearch(visit.round)) && go("searches");
  function draw() {
    heading.textContent = heading.title = searchTitle(visit.round);
    reword(saver, visit.round.name ? "Rename" : "Save");
    if (heading.isConnected) document.title = `${searchTitle(visit.round)} · cbir`;
  }
  visit.watch(["round"], draw, signal);
  return {
    title: h("header.row", null, heading, saver),
    element: h(
      "div.row.actions",
      null,
      button("Export", () => exportMatches(page), { symbol: "download" }),
      button("Use as label", makeLabel, { symbol: "label" }),
      iconButton("delete", "Delete this search", remove),
    ),
  };
}
