// "Is there a sofa here?", one picture after another.

import { api } from "../api.js";
import { BoxEditor } from "../box-editor.js";
import { fill, h } from "../dom.js";
import { stepTaken, undoButtons } from "../toolbar.js";
import { openViewer } from "../viewer.js";
import { button, notice, reword } from "../widgets.js";
import { fileName } from "../words.js";
import { editInViewer } from "./label-picture.js";
import { accepted, boxed, rowOf, say, sheetOf, tell } from "./label-sheet.js";

const REMEMBERED = 100;

export function asking({ query: { only, folder }, visit, signal, linkTo }) {
  const [heading, stage, name] = [h("h2", { "aria-live": "polite" }), h("div.stage"), h("small")];
  const query = { only, folder };
  const row = () => rowOf(visit, visit.question.label);
  let editor = null;

  /** `answers` are what holds of its picture, if it is asked again. */
  function ask(question, answers) {
    const asked = [...(visit.asked ?? []).slice(-REMEMBERED), question].filter(Boolean);
    visit.set({ question, asked, sheet: question && sheetOf(question, question.label, { answers }) });
  }

  function draw() {
    const { question, labels } = visit;
    const article = question && /^[aeiou]/i.test(question.label) ? "an" : "a";
    fill(heading, question && [`Is there ${article} `, h("em", null, question.label), " here?"]);
    const change = (boxes) => say(visit, { ...query, ask: false }, [about(question, boxed(boxes))]);
    editor = question && new BoxEditor(question, change);
    fill(stage, question ? editor.element : nothingToAsk(labels, only, linkTo));
    fill(
      name,
      question && `Click or drag to add what is missed, and remove what is wrong · ${fileName(question)}`,
    );
    for (const each of [...answers, everything]) each.disabled = !question;
  }

  function drawBoxes() {
    if (!visit.question || !visit.sheet) return;
    editor.edit(row());
    const { length } = row().boxes;
    reword(answers.at(-1), length > 1 ? `Yes, all ${length}` : "Yes");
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

  /** An answer that is undone is asked again, if it was asked here; so is one whose boxes are not finished. */
  async function retrace(which) {
    const state = await tell(visit, which, query);
    const open = state.changed.filter(
      (each) => which === "undo" || (each.verdict === "yes" && !each.complete),
    );
    const again = visit.asked.findLast(({ picture, label }) =>
      open.some((each) => each.picture === picture && each.label === label),
    );
    ask(again ?? state.question, state.changed);
    return stepTaken(which, state);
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
        const { complete } = rowOf({ sheet: sheetOf(question, question.label, { answers }) }, question.label);
        return { ...state, question: complete ? state.question : question, changed: answers };
      });
    openViewer(visit, { cards: [question] }, 0, { onclose });
  }

  const answers = [
    button("No", () => answer({ verdict: "no" }), { kind: ".no", symbol: "no", key: "N" }),
    button("Skip", () => answer({ verdict: "skip" }), { kind: ".skip", symbol: "skip", key: "S" }),
    button("Yes", () => answer(accepted(row())), { kind: ".yes", symbol: "yes", key: "Y" }),
  ];
  const everything = button("All its labels", editAll, { kind: ".wide", symbol: "edit", key: "E" });
  editInViewer(visit, { folder, ask: false }, (card) => card.label);
  ask(visit.question);
  visit.watch(["question"], draw, signal);
  visit.watch(["sheet", "unsent"], drawBoxes, signal);
  addEventListener("keydown", (event) => event.defaultPrevented || editor?.panBy(event), { signal });
  const head = h("header", null, everything, heading, undoButtons(visit, retrace, signal));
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
