// One label's pictures: choose examples, and confirm or correct what is predicted.

import { api } from "../api.js";
import { askText, confirmDelete } from "../dialogs.js";
import { h } from "../dom.js";
import { byKey, byOffset } from "../paging.js";
import { go, reload } from "../routes.js";
import { store } from "../store.js";
import { selectionBar, updateButton } from "../toolbar.js";
import { chooseFiles, receiveFiles, sendFiles } from "../uploads.js";
import { iconButton, notice, segments } from "../widgets.js";
import { number } from "../words.js";
import { answerGrid } from "./label-grid.js";

const ADVICE = {
  examples: "Tick a picture whose boxes are right, or open one and correct them.",
  predicted: "The most likely first. A tick or a cross is about the boxes shown; 0 says none in the picture.",
  yes: "What you have said has this label. Open a picture to change its boxes.",
  no: "Pictures that have none of this label, and boxes that you refused.",
};

export async function review(page) {
  const { query, visit, signal, linkTo } = page;
  const { label, folder } = query;
  const progress = () => visit.labels.find((each) => each.label === label);
  const show = (tab) =>
    visit.restart(sourceOf(tab, { label, folder }), {
      tab,
      line: tab === "predicted" ? 0 : null,
      held: null,
    });

  function upload(files) {
    const send = (form) => (form.append("label", label), api.post("labels/uploads", null, form));
    return sendFiles(files, send).finally(async () => {
      visit.set(await api.get("labels", { folder, ask: false }));
      await show("yes");
    });
  }

  if (!visit.source) await show(progress().yes ? "predicted" : "examples");
  const { grid, tools } = answerGrid(page, {
    label: "Pictures",
    labelOf: () => label,
    reload: () => show(visit.tab),
    empty,
    boundary,
  });
  const tabs = segments("Show", { predicted: "", yes: "", no: "", examples: "" }, visit.tab, show);
  const advice = h("p.soft");
  const next = h(
    "div.row.next",
    null,
    h("a.button", { href: linkTo({ label, show: "crops" }) }, "Check as crops"),
    h("a.button.primary", { href: linkTo({ only: label }) }, "Ask me about it"),
  );
  function draw() {
    const { yes, no } = progress();
    tabs.update(visit.tab, {
      predicted: "Predicted",
      yes: `Yes ${number(yes)}`,
      no: `No ${number(no)}`,
      examples: "Find examples",
    });
    advice.textContent = ADVICE[visit.tab];
    next.hidden = !yes && !store.status.reads_text;
  }
  visit.watch(["labels", "tab"], draw, signal);
  receiveFiles(`Drop to add examples of “${label}”`, upload, signal);

  const head = h(
    "header.row.title",
    null,
    h("h2", null, label),
    iconButton("edit", "Rename this label", () => rename(label, folder)),
    store.status.reads_text && iconButton("steer", "Describe this label", () => describe(label)),
    iconButton("delete", "Delete this label", () => remove(label, folder)),
    next,
  );
  const update = h(
    "div.dock",
    null,
    updateButton(visit, grid, "Update predictions", () => show("predicted")),
  );
  const add = iconButton("plus", "Upload example", () => chooseFiles(upload), { kind: "" });
  return h(
    "div.page",
    null,
    head,
    advice,
    h("div.toolbar.spread", null, tabs, update, add, tools),
    grid.element,
    selectionBar(grid),
  );
}

const empty = () =>
  notice("label", "Nothing here yet", "Choose a picture under Find examples, or upload one.");

const boundary = (above) =>
  h("b", null, above ? "Predicted no from here on" : "No others predicted. These come nearest");

function sourceOf(tab, about) {
  if (tab === "examples")
    return store.status.reads_text
      ? byOffset("labels/suggestions", about)
      : withAnswers(byKey(about.folder), about);
  return tab === "predicted"
    ? byOffset("labels/predictions", about)
    : byOffset("labels/answers", { ...about, verdict: tab });
}

/** The overview knows nothing of labels, and a picture must never look unanswered when it is not. */
function withAnswers(source, about) {
  let answers;
  async function read() {
    const found = new Map();
    for (const verdict of ["yes", "no"]) {
      const pages = byOffset("labels/answers", { ...about, verdict });
      for (let page = { more: true }; page.more;) {
        page = await pages.next(Infinity);
        for (const answer of page.cards) found.set(answer.picture, answer);
      }
    }
    return found;
  }
  return {
    async next(wanted) {
      answers ??= await read();
      const { cards, more } = await source.next(wanted);
      return { cards: cards.map((card) => ({ ...card, answer: answers.get(card.picture) })), more };
    },
  };
}

async function rename(label, folder) {
  const name = await askText("Rename this label", "Its answers stay with it.", label, "Rename");
  if (name) go("labels", { label: (await api.patch("labels", null, { label, name })).label, folder });
}

async function describe(label) {
  const { description } = await api.get("labels/description", { label });
  const advice = "Say what it looks like. The label learns from these words in place of its name.";
  const field = { "aria-label": "Description" };
  const words = await askText("Describe this label", advice, description ?? label, "Save", { field });
  if (!words) return;
  await api.post("labels", null, { label, describe: words });
  reload();
}

async function remove(label, folder) {
  if (
    !(await confirmDelete(
      `Delete “${label}”?`,
      "Its answers go with it. Your picture files are not touched.",
    ))
  )
    return;
  await api.delete("labels", { label });
  go("labels", { folder });
}
