// Choosing what to export, and seeing what it will hold before it is downloaded.

import { api, url } from "../api.js";
import { dialog } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { field, icon, segments, select } from "../widgets.js";
import { count, fileName, number } from "../words.js";

const FORMATS = { yolo: "YOLO", coco: "COCO", voc: "Pascal VOC", csv: "CSV" };
const SPLITS = [
  ["0", "None"],
  ...[10, 20, 30].map((share) => [`${share / 100}`, `${share}% of the pictures`]),
];
const NAMED = 5;
const FIRST = {
  format: "yolo",
  only: "",
  split: "0",
  predictions: false,
  with_pictures: false,
};

/** `visit.exporting` holds the choices. */
export async function exportLabels({ query: { folder }, visit, linkTo }) {
  const open = new AbortController();
  const choose = (changes) => visit.set({ exporting: { ...visit.exporting, ...changes } });
  visit.set({ exporting: visit.exporting ?? FIRST });
  const { only, split } = visit.exporting;

  function option(key, text) {
    const onchange = ({ target }) => choose({ [key]: target.checked });
    return h(
      "label.row",
      null,
      h("input", { type: "checkbox", checked: visit.exporting[key], onchange }),
      text,
    );
  }
  const formats = segments("Format", FORMATS, null, (format) => choose({ format }));
  const names = [["", "All labels"], ...visit.labels.map(({ label }) => [label, label])];
  const labels = field(
    "Labels",
    select("Labels", names, only, (only) => choose({ only })),
  );
  /** The controls that only some formats have. */
  const controls = {
    split: field(
      "Set aside for validation",
      select("Validation", SPLITS, split, (split) => choose({ split })),
    ),
    with_pictures: option("with_pictures", "With the picture files"),
  };
  const report = h("div.report", { role: "status" });
  const download = h("a.button.primary", { download: "" }, icon("download"), "Download");

  async function draw() {
    const chosen = visit.exporting;
    const { format } = chosen;
    const applies = { split: format !== "csv", with_pictures: format === "coco" };
    const query = { ...chosen, folder };
    for (const [key, control] of Object.entries(controls))
      if ((control.hidden = !applies[key])) delete query[key];
    formats.update(format);
    download.removeAttribute("href");
    fill(report, h("p", null, "Counting…"));
    const found = await api.get("labels/export/report", query).catch((error) => ({ error }));
    if (chosen !== visit.exporting) return;
    const lines = found.error ? [found.error.message] : sentences(found, query, linkTo);
    fill(
      report,
      lines.filter(Boolean).map((line) => h("p", null, line)),
    );
    if (found.pictures || (format === "csv" && !found.error)) download.href = url("labels/export", query);
  }
  visit.watch(["exporting"], draw, open.signal);

  await dialog("Export the labels", (finish) => {
    download.addEventListener("click", () => download.href && finish());
    const predictions = option("predictions", "Add predictions, which nobody has checked");
    const lists = h("div.row.halves", null, labels, controls.split);
    return [formats, lists, predictions, controls.with_pictures, report, download];
  });
  open.abort();
}

function sentences(
  { pictures, boxes, validation, partial, unsettled, misread, gone, unboxed_labels: bare },
  { folder, only },
  linkTo,
) {
  const list = (names) => `${names.slice(0, NAMED).join(", ")}${names.length > NAMED ? "…" : "."}`;
  const files = (paths) => list(paths.map((path) => fileName({ path })));
  const size = `${count(pictures, "picture")} and ${count(boxes, "box", "boxes")}`;
  return [
    h(
      "b",
      null,
      size,
      folder && " in this folder",
      validation > 0 && `; ${number(validation)} for validation`,
    ),
    unsettled > 0 && [
      `Left out, as they may show more than is boxed: ${count(unsettled, "picture")}. `,
      h("a.link", { href: linkTo({ show: "unsettled", only: only || undefined }) }, "Settle them"),
    ],
    partial > 0 && `Resting on predictions: ${count(partial, "picture")}.`,
    misread.length > 0 &&
      `A plain reader sees these rotated, or cannot open them, so export with the picture files: ${files(misread)}`,
    bare.length > 0 && `Labels left out, as they have no box: ${list(bare)}`,
    gone.length > 0 && `Gone or changed since they were answered: ${files(gone)}`,
  ];
}
