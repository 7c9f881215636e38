// Taking a search's matches, or a selection of its results, away as files.

import { api, url } from "../api.js";
import { askText, dialog, offerExports } from "../dialogs.js";
import { h } from "../dom.js";
import { whileBusy } from "../widgets.js";
import { count, searchTitle } from "../words.js";

/** With `choices`, those results; without, the matches. */
export async function exportMatches(page, choices) {
  const { visit, path } = page;
  // What is exported is what is shown, so a grid that is behind the marks catches up first.
  if (!choices && visit.held != null) await page.update();
  const chosen = choices?.map(({ card, part }) => ({ picture: card.picture, boxes: part.boxes }));
  const selection = chosen && (await api.post("selections", null, { pictures: chosen })).id;
  const query = { ...visit.filters, selection };
  const { pictures, files } = await whileBusy("Counting…", () => api.get(`${path}/matches`, query));
  const what = choices ? "as selected" : "those marked yes, and those above the line that are not marked no";
  const address = (format) => url(`${path}/export`, { ...query, format });

  async function intoFolder(link) {
    const advice =
      "A new folder of this name is made under “exports” in the collection, on the server's machine.";
    const suggestion = searchTitle(visit.round).replace(/[\\/:]/g, "-");
    const name = await askText(
      link ? "Link into a folder" : "Copy into a folder",
      advice,
      suggestion,
      link ? "Link" : "Copy",
    );
    if (!name) return;
    const made = await whileBusy("Filling the folder…", () =>
      api.post(`${path}/folder`, query, { name, link }),
    );
    await dialog(`${link ? "Linked" : "Copied"} ${count(made.files, "file")}`, () => [
      h("p.path", null, made.path),
      made.missing > 0 &&
        h("p", null, `Gone or changed: ${count(made.missing, "file")}, named in not-included.txt there.`),
    ]);
  }

  return offerExports(
    choices ? "Export the selection" : "Export the matches",
    `${count(pictures, "picture")} in ${count(files, "file")}, with their copies: ${what}.`,
    [
      ["CSV", "Paths, scores and boxes, for a spreadsheet", address("csv")],
      ["JSON", "The same, for a program", address("json")],
      ["Zip", "The picture files themselves", address("zip")],
      ["Copy into a folder", "The files, on the server's machine", () => intoFolder(false)],
      ["Link into a folder", "The same, taking no room", () => intoFolder(true)],
    ],
  );
}
