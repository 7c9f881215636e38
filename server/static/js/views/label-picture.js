// The viewer on the Labels page: every label of one picture, each with its boxes.

import { api } from "../api.js";
import { BoxEditor } from "../box-editor.js";
import { fill, h } from "../dom.js";
import { stepTaken, undoButtons } from "../toolbar.js";
import { button, reword, whileBusy } from "../widgets.js";
import { count } from "../words.js";
import { accepted, boxed, rowOf, say, sheetOf, tell } from "./label-sheet.js";

/**
 * Make the viewer of this visit an editor. It opens on `labelOf(card)`, and `visit.editing` is the label in hand.
 * Its changes are sent with `query`.
 */
export function editInViewer(visit, query, labelOf) {
  visit.set({ panel: (card, advance, signal) => panel(visit, query, card, labelOf(card), advance, signal) });
}

function panel(visit, query, card, first, advance, signal) {
  const { picture } = card;
  const rows = () => visit.labels.map(({ label }) => rowOf(visit, label));
  const answer = (said, label = visit.editing) => say(visit, query, [{ picture, label, ...said }]);
  const editor = new BoxEditor(card, (boxes) => answer(boxed(boxes)));

  /** An answer for the list's own label goes on to the next picture, unless it is a yes that has no box yet. */
  const verdictButton = (verdict, text, said) => {
    const onclick = () => {
      const given = said();
      answer(given);
      if (visit.editing === first && (verdict === "no" || given.boxes)) advance();
    };
    const element = button(text, onclick, { kind: `.${verdict}`, symbol: verdict, key: text[0] });
    return Object.assign(element, { value: verdict });
  };
  const verdicts = [
    verdictButton("no", "No", () => ({ verdict: "no" })),
    verdictButton("yes", "Yes", () => accepted(rowOf(visit, visit.editing))),
  ];
  const clear = button("Clear the answer", () => answer({ verdict: "clear" }), { symbol: "undo", key: "C" });

  function finish() {
    const shown = rows().filter(({ boxes }) => boxes.length);
    const answers = shown.map((row) => ({ picture, label: row.label, ...accepted(row) }));
    whileBusy("Learning from it…", () => say(visit, query, answers, [picture]));
    advance();
  }
  const complete = button("Mark complete", finish, { kind: ".primary", symbol: "select", key: "K" });
  const meaning = h("small", null, "Complete confirms every box shown, and says that there is nothing else.");

  const list = h("div.label-rows", { role: "group", "aria-label": "Labels of this picture" });
  const choose = (label) => () => visit.set({ editing: label });
  const choices = new Map();

  function draw() {
    const ready = visit.sheet?.picture === picture;
    editor.element.inert = !ready;
    for (const each of [...verdicts, clear, complete]) each.disabled = !ready;
    if (!ready) return;
    const [all, row] = [rows(), rowOf(visit, visit.editing)];
    const others = all.filter(({ label }) => label !== row.label);
    editor.edit(
      row,
      others.map((each) => ({ ...each, choose: choose(each.label) })),
    );
    for (const each of verdicts) each.setAttribute("aria-pressed", each.value === row.verdict);
    clear.disabled = !row.verdict;
    const finished = all.every((each) => each.complete || (each.verdict === "yes" && !each.boxes.length));
    reword(complete, finished ? "Complete. Go on" : "Mark complete");
    // Those that the picture shows come first. The order then stands still.
    const rank = ({ label, boxes, verdict }) =>
      label === first ? 0 : boxes.length || verdict === "yes" ? 1 : 2;
    for (const each of all.toSorted((one, other) => rank(one) - rank(other))) {
      if (!choices.has(each.label))
        choices.set(each.label, list.appendChild(h("button", { onclick: choose(each.label) })));
      const choice = fill(
        choices.get(each.label),
        h("span", null, each.label),
        h("small", null, summary(each)),
      );
      choice.setAttribute("aria-pressed", each.label === row.label);
    }
  }
  visit.set({ sheet: null, editing: first });
  visit.watch(["sheet", "unsent", "editing"], draw, signal);
  api
    .get("labels/picture", { picture })
    .then((found) => signal.aborted || visit.set({ sheet: sheetOf(card, first, found) }));

  const steps = undoButtons(
    visit,
    async (which) => stepTaken(which, await tell(visit, which, query)),
    signal,
  );
  const controls = [list, h("div.row.halves", null, verdicts), complete, meaning, clear, steps];
  return { pointer: editor, controls };
}

function summary({ verdict, boxes, proposed }) {
  const shown = proposed
    ? boxes.length > 0 && `${boxes.length} proposed`
    : count(boxes.length, "box", "boxes");
  if (verdict === "no") return "no";
  return [proposed && verdict, shown].filter(Boolean).join(", ");
}
