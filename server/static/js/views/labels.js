// The Labels page: the labels and their progress, beside the questions or one label's pictures.

import { Problem, api } from "../api.js";
import { fill, h } from "../dom.js";
import { go, link } from "../routes.js";
import { store } from "../store.js";
import { button, icon, notice } from "../widgets.js";
import { number } from "../words.js";
import { folderButton } from "./folder-button.js";
import { asking } from "./label-asking.js";
import { crops } from "./label-crops.js";
import { doubts } from "./label-doubts.js";
import { exportLabels } from "./label-export.js";
import { importLabels } from "./label-import.js";
import { review } from "./label-review.js";
import { unsettled } from "./label-unsettled.js";

const LISTS = new Map(Object.entries({ doubts, unsettled }));

/**
 * Its visit holds what the server last said: `labels`, `question`, `undo`, `redo` and `changed`.
 * Its views also get `linkTo(query)`, for an address that stays in the folder.
 */
export async function labels({ query, visit, signal }) {
  const { label, only, folder, show } = query;
  const linkTo = (other) => link("labels", { ...other, folder });
  const page = { query, visit, signal, linkTo };
  const view = LISTS.get(show) ?? (!label ? asking : show === "crops" ? crops : review);
  const state = await api.get("labels", view === asking ? { only, folder } : { folder, ask: false });
  if (label && !state.labels.some((each) => each.label === label))
    throw new Problem(`There is no label “${label}”; it may have been renamed or deleted.`);
  // After Back, a list that was drawn before other answers were given must be read again.
  const outdated = JSON.stringify([state.labels, state.undo]) !== JSON.stringify([visit.labels, visit.undo]);
  visit.set({ ...state, ...(outdated && { source: null, screen: null }) });
  const list = h("nav.label-list", { "aria-label": "Labels" });
  const rows = () => visit.labels.map((each) => progressRow(each, label ?? only, linkTo));
  visit.watch(["labels"], () => fill(list, rows()), signal);

  const any = visit.labels.length > 0;
  const main = any ? await view(page) : introduction();
  const place = (symbol, text, other, current) =>
    h("a.button", { href: linkTo(other), "aria-current": current && "page" }, icon(symbol), text);
  const download = button("Export", () => exportLabels(page), { symbol: "download" });
  const side = h(
    "aside.side",
    { "aria-label": "Your labels" },
    h("header.row", null, h("h1", null, "Labels"), button("Import", importLabels), any && download),
    newLabelForm(folder),
    any && [
      folderButton(folder ?? "", (key) => go("labels", { ...query, folder: key || undefined })),
      h(
        "div.row.places",
        null,
        place("help", "Answer questions", {}, view === asking && !only),
        place("warning", "Doubts", { show: "doubts" }, view === doubts),
        place("box", "Settle", { show: "unsettled" }, view === unsettled),
      ),
    ],
    list,
  );
  return { title: label ?? "Labels", content: h("div.split.labelling", null, side, main) };
}

const introduction = () =>
  notice("label", "Label the whole collection from a few answers", [
    "Name a label and show one example of it. Then answer yes or no, and the rest is predicted. Import brings in labels that you have.",
  ]);

function newLabelForm(folder) {
  const input = h("input", {
    "aria-label": "New label",
    placeholder: "New label",
    maxlength: 200,
    required: true,
  });
  const words = h("input", {
    "aria-label": "Description",
    placeholder: "What it looks like (optional)",
    maxlength: 200,
    hidden: !store.status.reads_text,
  });
  const onsubmit = async (event) => {
    event.preventDefault();
    const { label } = await api.post("labels", null, {
      label: input.value,
      describe: words.value.trim() || null,
    });
    input.value = words.value = "";
    go("labels", { label, folder });
  };
  return h("form.new-label", { onsubmit }, input, h("button.primary", null, "Add"), words);
}

function progressRow({ label, yes, no, predicted, precision, recall }, current, linkTo) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  const found = precision + recall > 0;
  const quality = found ? `about ${percent(precision)} right, ${percent(recall)} found` : "nothing found yet";
  const title = "Estimates of precision and recall. The bar is their F1.";
  const bar = h("progress", {
    value: found ? (2 * precision * recall) / (precision + recall) : 0,
    "aria-hidden": true,
  });
  const taught = yes > 0 || predicted > 0;
  const facts = taught ? `${number(yes)} yes · ${number(no)} no` : "Needs an example";
  const estimate = taught && store.status.images > 0 && h("small", null, `${number(predicted)} predicted`);
  return h(
    "a",
    { href: linkTo({ label }), "aria-current": label === current && "page" },
    h("b", null, label),
    estimate,
    bar,
    h("small", null, facts),
    yes > 0 && h("small.quality", { title }, quality),
  );
}
