// This view asks "Is this a sofa?" of one picture after another.

import { api } from "../api.js";
import { BoxEditor } from "../box-editor.js";
import { fill, h } from "../dom.js";
import { openViewer } from "../viewer.js";
import { button, notice, reword } from "../widgets.js";
import { NONE, fileName } from "../words.js";
import { editInViewer } from "./label-picture.js";
import { accepted, completed, edited, refusal, rowOf, say, sheetOf, stepButtons } from "./label-sheet.js";

const REMEMBERED = 100;

export function asking({ query: { only, folder }, visit, signal, linkTo }) {
  const [heading, stage, name] = [h("h2", { "aria-live": "polite" }), h("div.stage"), h("small")];
  const query = { only, folder };
  const row = () => rowOf(visit, visit.question.label);
  let editor = null;

  /** `changed` are answers that are newer than the question's own, if it is asked again. */
  function ask(question, changed = []) {
    const answers = [question?.answer, ...changed].filter(Boolean);
    const asked = [...(visit.asked ?? []).slice(-REMEMBERED), question].filter(Boolean);
    visit.set({ question, asked, sheet: question && sheetOf(question, question.label, { answers }) });
  }

  function draw() {
    const { question, labels } = visit;
    const change = (boxes) => {
      const said = edited(row(), boxes).map((each) => about(question, each));
      return say(visit, { ...query, ask: false }, said);
    };
    editor = question && new BoxEditor(question, change);
    if (!question) fill(heading);
    fill(stage, question ? editor.element : nothingToAsk(labels, only, linkTo));
    fill(
      name,
      question && `Click or drag to add what is missed, and remove what is wrong · ${fileName(question)}`,
    );
    for (const each of [...answers, everything]) each.disabled = !question;
    drawBoxes();
  }

  function drawBoxes() {
    if (!visit.question || !visit.sheet) return;
    editor.edit(row());
    const { label, boxes } = row();
    const named = [/^[aeiou]/i.test(label) ? "an " : "a ", h("em", null, label)];
    const lead = ["Is there ", "Is this "][boxes.length] ?? "Is each of these ";
    fill(heading, lead, named, boxes.length ? "?" : " here?");
    reword(no, refusal(row()).text);
    reword(yes, boxes.length > 1 ? `Yes, all ${boxes.length}` : "Yes");
    complete.disabled = !boxes.length;
  }

  /** A second press while one is on its way would answer a question that nobody has seen. */
  async function advance(request) {
    if (visit.waiting) return;
    visit.set({ waiting: true });
    stage.inert = true;
    try {
      const { question, labels, undo, redo, changed } = await request();
      visit.set({ labels, undo, redo });
      ask(question, changed);
    } finally {
      visit.set({ waiting: false });
      stage.inert = false;
    }
  }
  const answer = (said) => advance(() => say(visit, query, [about(visit.question, said)]));

  /** An answer that is undone is asked again, if it was asked here. */
  function retraced(which, state) {
    const open = which === "undo" ? state.changed : [];
    const again = visit.asked.findLast(({ picture, label }) =>
      open.some((each) => each.picture === picture && each.label === label),
    );
    ask(again ?? state.question, state.changed);
  }

  /** The question stays until it has been answered in full. */
  async function editAll() {
    if (visit.waiting) return;
    const { question } = visit;
    const { undo, redo } = await api.get("labels", { folder, ask: false });
    if (question !== visit.question || signal.aborted) return;
    visit.set({ undo, redo });
    const onclose = () =>
      advance(async () => {
        const state = await api.get("labels", query);
        const { answers } = await api.get("labels/picture", { picture: question.picture });
        const { settled } = rowOf({ sheet: sheetOf(question, question.label, { answers }) }, question.label);
        return { ...state, question: settled ? state.question : question, changed: answers };
      });
    openViewer(visit, { cards: [question] }, 0, { onclose });
  }

  const no = button("No", () => answer(refusal(row()).said), { kind: ".no", symbol: "no", key: "N" });
  const yes = button("Yes", () => answer(accepted(row())), { kind: ".yes", symbol: "yes", key: "Y" });
  const complete = button("Yes, and no others", () => answer(completed(row())), { kind: ".whole", key: "K" });
  const answers = [
    button(NONE, () => answer({ verdict: "no" }), { kind: ".whole", key: "0" }),
    no,
    button("Skip", () => answer({ verdict: "skip" }), { kind: ".skip", symbol: "skip", key: "S" }),
    yes,
    complete,
  ];
  const everything = button("All its labels", editAll, { kind: ".wide", symbol: "edit", key: "E" });
  editInViewer(visit, { folder, ask: false }, (card) => card.label);
  ask(visit.question);
  visit.watch(["question"], draw, signal);
  visit.on(["sheet", "unsent"], drawBoxes, signal);
  addEventListener("keydown", (event) => event.defaultPrevented || editor?.panBy(event), { signal });
  const head = h("header", null, everything, heading, stepButtons(visit, query, signal, retraced));
  return h(
    "section.asking",
    { "aria-label": "Question" },
    head,
    stage,
    h("div.row.answers", null, answers),
    name,
  );
}

const about = ({ picture, label }, said) => ({ picture, label, ...said });

function nothingToAsk(labels, only, linkTo) {
  const bare = labels.find(({ label, yes }) => !yes && (!only || label === only));
  if (!bare)
    return notice(
      "yes",
      "There is nothing left to ask",
      "Every picture has an answer. Export the labels, or index more pictures.",
    );
  const choose = h("a.button.primary", { href: linkTo({ label: bare.label }) }, "Choose an example");
  return notice(
    "image",
    `Show one example of “${bare.label}”`,
    "A label is asked about once it has a picture to learn from.",
    choose,
  );
}
