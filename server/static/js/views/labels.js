// The Labels page: the labels and their progress, beside the questions or one label's pictures.

import { api, url } from "../api.js";
import { offerExports } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { go, link } from "../routes.js";
import { store } from "../store.js";
import { button, icon, notice } from "../widgets.js";
import { count, fileName, number } from "../words.js";
import { asking } from "./label-asking.js";
import { review } from "./label-review.js";

/** Its visit holds what the server last said: `labels`, `question`, `undo` and `redo`. */
export async function labels(page) {
  const { query, visit, signal } = page;
  const { label, only, folder } = query;
  const state = await api.get("labels", label ? { ask: false, only: label } : { only, folder });
  // After Back, a list that was drawn before other answers were given must be read again.
  const outdated = JSON.stringify([state.labels, state.undo]) !== JSON.stringify([visit.labels, visit.undo]);
  visit.set({ ...state, source: outdated ? null : visit.source });
  const list = h("nav.label-list", { "aria-label": "Labels" });
  const rows = () => visit.labels.map((each) => progressRow(each, label ?? only));
  visit.watch(["labels"], () => fill(list, rows()), signal);

  const any = visit.labels.length > 0;
  const main = !any ? introduction() : label ? await review(page) : asking(page);
  const ask = h(
    "a.button",
    { href: link("labels"), "aria-current": !label && !only && "page" },
    icon("help"),
    "Answer questions",
  );
  const side = h(
    "aside.side",
    { "aria-label": "Your labels" },
    h("header.row", null, h("h1", null, "Labels"), any && button("Export", download, { symbol: "download" })),
    newLabelForm(),
    any && ask,
    list,
  );
  return { title: label ?? "Labels", content: h("div.split.labelling", null, side, main) };
}

const introduction = () =>
  notice("label", "Label the whole collection from a few answers", [
    "Name a label and show one example of it. Then answer yes or no, and the rest is predicted. To bring in labels you have, run ",
    h("code", null, "cbir labels import"),
    ".",
  ]);

function newLabelForm() {
  const input = h("input", {
    "aria-label": "New label",
    placeholder: "New label",
    maxlength: 200,
    required: true,
  });
  const onsubmit = async (event) => {
    event.preventDefault();
    const { label } = await api.post("labels", null, { label: input.value });
    input.value = "";
    go("labels", { label });
  };
  return h("form.row", { onsubmit }, input, h("button.primary", null, "Add"));
}

function progressRow({ label, yes, no, predicted, precision, recall }, current) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  const title = `About ${percent(precision)} of those predicted are right, and ${percent(recall)} are found`;
  const bar = h("progress", {
    value: (2 * precision * recall) / (precision + recall || 1),
    title,
    "aria-hidden": true,
  });
  const facts = yes ? `${number(yes)} yes · ${number(no)} no` : "Needs an example";
  const estimate = yes > 0 && store.status.images > 0 && h("small", null, `${number(predicted)} predicted`);
  return h(
    "a",
    { href: link("labels", { label }), "aria-current": label === current && "page" },
    h("b", null, label),
    estimate,
    bar,
    h("small", null, facts),
  );
}

async function download() {
  const address = (format, predictions) => url("labels/export", { format, predictions });
  const { pictures, boxes, gone, unboxed } = await api.get("labels/export/report", { format: "yolo" });
  const names = (paths) =>
    `${paths
      .slice(0, 5)
      .map((path) => fileName({ path }))
      .join(", ")}${paths.length > 5 ? "…" : "."}`;
  const advice = [
    `A training set holds ${count(pictures, "picture")} and ${count(boxes, "box", "boxes")}, and no predictions.`,
    unboxed.length > 0 &&
      ` It leaves out ${count(unboxed.length, "file")} whose yes has no box: ${names(unboxed)}`,
    gone.length > 0 && ` Gone or changed since they were answered: ${names(gone)}`,
  ];
  return offerExports("Export the labels", advice, [
    ["CSV", "A row for each answer and prediction, with boxes", address("csv", true)],
    ["CSV, answers only", "Just what you said", address("csv", false)],
    ["COCO JSON", "Your boxes, as a training set", address("coco")],
    ["YOLO", "The same with the pictures, as a zip", address("yolo")],
    ["Pascal VOC", "The same with the pictures, as a zip", address("voc")],
  ]);
}
