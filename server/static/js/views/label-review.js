// One label's pictures: choose examples, and confirm or correct what is predicted.

import { Problem, api } from "../api.js";
import { askText, confirmDelete } from "../dialogs.js";
import { h } from "../dom.js";
import { Grid } from "../grid.js";
import { byKey, byOffset } from "../paging.js";
import { go, link } from "../routes.js";
import { store } from "../store.js";
import {
  selectAllButton,
  selectionBar,
  stepTaken,
  undoButtons,
  updateButton,
  wholeButton,
} from "../toolbar.js";
import { chooseFiles, receiveFiles, sendFiles } from "../uploads.js";
import { iconButton, notice, segments } from "../widgets.js";
import { number } from "../words.js";

const ADVICE = {
  examples: "Tick a picture that shows it. Better still, open one and click the part that does.",
  predicted: "The most likely first. Tick what is right and cross what is wrong.",
  yes: "What you have said has this label.",
  no: "What you have said does not have this label.",
};

export async function review({ query: { label }, visit, signal }) {
  const progress = () => visit.labels.find((each) => each.label === label);
  if (!progress()) throw new Problem(`There is no label “${label}”; it may have been renamed or deleted.`);
  const quietly = { ask: false, only: label };
  const show = (tab) =>
    visit.restart(sourceOf(label, tab), { tab, line: tab === "predicted" ? 0 : null, held: null });

  function hold(state, marks) {
    visit.source.rewind?.();
    visit.set(state);
    visit.set({ held: progress().yes ? Math.max(0, (visit.held ?? 0) + marks) : null });
  }

  async function onmark(choices, verdict) {
    const send = (marks) =>
      api.post("labels/batch", quietly, { answers: marks.map((mark) => ({ ...mark, label })) });
    hold(await visit.mark(choices, verdict, send), choices.length);
  }

  async function retrace(which) {
    const state = await api.post(`labels/${which}`, quietly);
    const step = stepTaken(which, state);
    // The grid stands still only for its own marks, and only if every change is listed.
    const still = step && visit.held > 0 && step.size === state.changed.length;
    visit.learn(state.changed);
    hold(state, which === "undo" ? -state.changed.length : state.changed.length);
    if (!still) await show(visit.tab);
    return step;
  }

  function upload(files) {
    const send = (form) => (form.append("label", label), api.post("labels/uploads", null, form));
    return sendFiles(files, send).finally(async () => {
      visit.set(await api.get("labels", quietly));
      await show("yes");
    });
  }

  if (!visit.source) await show(progress().yes ? "predicted" : "examples");
  const grid = new Grid(visit, { label: "Pictures", onmark, empty, boundary, signal });
  const tabs = segments("Show", { predicted: "", yes: "", no: "", examples: "" }, visit.tab, show);
  const advice = h("p.soft");
  const ask = h("a.button.primary", { href: link("labels", { only: label }) }, "Ask me about it");
  function draw() {
    const { yes, no } = progress();
    tabs.update(visit.tab, {
      predicted: "Predicted",
      yes: `Yes ${number(yes)}`,
      no: `No ${number(no)}`,
      examples: "Find examples",
    });
    advice.textContent = ADVICE[visit.tab];
    ask.hidden = !yes;
  }
  visit.watch(["labels", "tab"], draw, signal);
  receiveFiles(`Drop to add examples of “${label}”`, upload, signal);

  const head = h(
    "header.row.title",
    null,
    h("h2", null, label),
    iconButton("edit", "Rename this label", () => rename(label)),
    iconButton("delete", "Delete this label", () => remove(label)),
    ask,
  );
  const tools = [
    h(
      "div.dock",
      null,
      updateButton(visit, grid, "Update predictions", () => show("predicted")),
    ),
    iconButton("plus", "Upload example", () => chooseFiles(upload), { kind: "" }),
    selectAllButton(visit),
    wholeButton(signal),
    undoButtons(visit, retrace, signal),
  ];
  return h(
    "div.page",
    null,
    head,
    advice,
    h("div.toolbar.spread", null, tabs, tools),
    grid.element,
    selectionBar(grid),
  );
}

const empty = () =>
  notice("label", "Nothing here yet", "Choose a picture under Find examples, or upload one.");

const boundary = (above) =>
  h("b", null, above ? "Predicted no from here on" : "No others predicted. These come nearest");

function sourceOf(label, tab) {
  if (tab === "examples")
    return store.status.reads_text ? byOffset("labels/suggestions", { label }) : withAnswers(byKey(), label);
  return tab === "predicted"
    ? byOffset("labels/predictions", { label })
    : byOffset("labels/answers", { label, verdict: tab });
}

/** The overview knows nothing of labels, and a picture must never look unanswered when it is not. */
function withAnswers(source, label) {
  let answers;
  async function read() {
    const found = new Map();
    for (const verdict of ["yes", "no"]) {
      const pages = byOffset("labels/answers", { label, verdict });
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

async function rename(label) {
  const name = await askText("Rename this label", "Its answers stay with it.", label, "Rename");
  if (name) go("labels", { label: (await api.patch("labels", null, { label, name })).label });
}

async function remove(label) {
  if (
    !(await confirmDelete(
      `Delete “${label}”?`,
      "Its answers go with it. Your picture files are not touched.",
    ))
  )
    return;
  await api.delete("labels", { label });
  go("labels");
}
