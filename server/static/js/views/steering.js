// The controls that steer a search: what matters most, where to look, and what to fold away.

import { fill, h } from "../dom.js";
import { filterBar, setFacts } from "../filters.js";
import { field, icon, segments, select } from "../widgets.js";
import { folderButton } from "./folder-button.js";

const EMPHASES = { subject: "Subject", colour: "Colour", texture: "Texture" };
const FOLDS = [
  ["near", "Fold exact and near"],
  ["exact", "Fold exact copies only"],
  ["none", "Show every file"],
];

export function chips(page) {
  const element = h("div");
  let drawn;
  function draw() {
    const { folder, filters } = page.visit.round;
    const shown = { folder, ...setFacts(filters) };
    if (drawn === (drawn = JSON.stringify(shown))) return;
    fill(
      element,
      filterBar(shown, (changes) => page.filter(changes)),
    );
  }
  page.visit.watch(["round"], draw, page.signal);
  return element;
}

export function steering(page, labelNames) {
  const { visit, signal } = page;
  const { folder, label } = visit.round;
  const { fold = "near" } = visit.filters;
  const names = labelNames.map((name) => [name, name]);
  const emphasis = segments("What matters most", EMPHASES, null, (value) =>
    page.change("patch", "", { emphasis: value }),
  );
  const wide = matchMedia("(width > 760px)");
  const element = h(
    "details.steering",
    { open: wide.matches },
    h("summary", null, icon("steer"), "Filters, export and more"),
    field("What matters most", emphasis),
    field(
      "Folder",
      folderButton(folder, (key) => page.filter({ folder: key })),
    ),
    names.length > 0 &&
      field(
        "Label",
        select("Label", [["", "Any"], ...names], label, (value) => page.filter({ label: value })),
      ),
    field(
      "Duplicates",
      select("Duplicates", FOLDS, fold, (value) => page.filter({ fold: value })),
    ),
  );
  wide.addEventListener("change", () => (element.open = wide.matches), { signal });
  visit.watch(["round"], () => emphasis.update(visit.round.emphasis), signal);
  return element;
}
