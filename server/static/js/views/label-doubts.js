// The answers that the others speak against most.

import { h } from "../dom.js";
import { extras } from "../extras.js";
import { byOffset } from "../paging.js";
import { selectionBar, updateButton } from "../toolbar.js";
import { go } from "../routes.js";
import { notice, select } from "../widgets.js";
import { answerGrid } from "./label-grid.js";

extras.badges.push(({ doubt, label }) => doubt != null && h("span", { title: label }, label));

export async function doubts(page) {
  const { query, visit } = page;
  const { only = "", folder } = query;
  const reload = () => visit.restart(byOffset("labels/doubts", { label: only, folder }), { held: null });
  if (!visit.source) await reload();
  const empty = () => notice("yes", "No doubts", "An answer is doubted once others speak against it.");
  const { grid, tools } = answerGrid(page, { label: "Doubts", labelOf: (card) => card.label, reload, empty });
  const names = [["", "All labels"], ...visit.labels.map(({ label }) => [label, label])];
  const which = select("Label", names, only, (name) => go("labels", { ...query, only: name || undefined }));
  const update = h("div.dock", null, updateButton(visit, grid, "Update doubts", reload));
  return h(
    "div.page.doubts",
    null,
    h("header.row.title", null, h("h2", null, "Doubts")),
    h(
      "p.soft",
      null,
      "Your answers that are most likely to be wrong come first. Correct one, or open it to see more.",
    ),
    h("div.toolbar.spread", null, which, update, tools),
    grid.element,
    selectionBar(grid),
  );
}
