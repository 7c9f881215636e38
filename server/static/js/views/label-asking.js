// "Is there a sofa here?", one picture after another.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { Pointer } from "../pointer.js";
import { go, link } from "../routes.js";
import { stepTaken, undoButtons } from "../toolbar.js";
import { button, notice } from "../widgets.js";
import { fileName } from "../words.js";
import { folderButton } from "./folder-button.js";

const REMEMBERED = 100;

export function asking({ query: { only, folder = "" }, visit, signal }) {
  const [heading, stage, name] = [h("h2", { "aria-live": "polite" }), h("div.stage"), h("small")];
  let pointer = null;

  function draw() {
    const { question, labels } = visit;
    const article = question && /^[aeiou]/i.test(question.label) ? "an" : "a";
    fill(heading, question && [`Is there ${article} `, h("em", null, question.label), " here?"]);
    pointer = question && new Pointer(question, { onpick: (part) => answer("yes", part) });
    fill(stage, question ? pointer.element : nothingToAsk(labels, only));
    fill(name, question && `Yes, but elsewhere? Click the right part, or draw a box · ${fileName(question)}`);
    for (const each of answers) each.disabled = !question;
  }

  /** A second press while one is on its way would answer a question that nobody has seen. */
  async function answer(verdict, part) {
    if (visit.waiting) return;
    const { question } = visit;
    const body = { picture: question.picture, label: question.label, verdict, boxes: part?.boxes };
    visit.set({ waiting: true });
    const state = await api
      .post("labels/answers", { only, folder }, body)
      .finally(() => visit.set({ waiting: false }));
    visit.set({ ...state, asked: [...(visit.asked ?? []).slice(-REMEMBERED), question] });
  }

  /** An answer that is undone is asked again, if it was asked here. */
  async function retrace(which) {
    const state = await api.post(`labels/${which}`, { only, folder });
    const undone = which === "undo" && state.changed.length === 1 && state.changed[0];
    const again = visit.asked?.findLast(
      ({ picture, label }) => picture === undone.picture && label === undone.label,
    );
    visit.set({ ...state, question: again ?? state.question });
    return stepTaken(which, state);
  }

  const answers = [
    button("No", () => answer("no"), { kind: ".no", symbol: "no", key: "N" }),
    button("Skip", () => answer("skip"), { kind: ".skip", symbol: "skip", key: "S" }),
    button("Yes", () => answer("yes", pointer.seen), { kind: ".yes", symbol: "yes", key: "Y" }),
  ];
  visit.watch(["question"], draw, signal);
  addEventListener("keydown", (event) => pointer?.panBy(event), { signal });
  const where = folderButton(folder, (key) => go("labels", { only, folder: key }));
  const head = h("header", null, where, heading, undoButtons(visit, retrace, signal));
  return h(
    "section.asking",
    { "aria-label": "Question" },
    head,
    stage,
    h("div.row.answers", null, answers),
    name,
  );
}

function nothingToAsk(labels, only) {
  const bare = labels.find(({ label, yes }) => !yes && (!only || label === only));
  if (!bare)
    return notice(
      "yes",
      "There is nothing left to ask",
      "Every picture has an answer. Export the labels, or index more pictures.",
    );
  const choose = h("a.button.primary", { href: link("labels", { label: bare.label }) }, "Choose an example");
  return notice(
    "image",
    `Show one example of “${bare.label}”`,
    "A label is asked about once it has a picture to learn from.",
    choose,
  );
}
