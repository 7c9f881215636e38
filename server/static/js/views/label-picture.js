// The viewer on the Labels page: every label of one picture, each with its boxes.

import { api } from "../api.js";
import { BoxEditor } from "../box-editor.js";
import { fill, h } from "../dom.js";
import { button, reword, whileBusy } from "../widgets.js";
import { NONE, count } from "../words.js";
import { accepted, completed, edited, refusal, rowOf, say, sheetOf, stepButtons } from "./label-sheet.js";

/**
 * Make the viewer of this visit an editor. It opens on `labelOf(card)`, and `visit.editing` is the label in hand.
 * Its changes are sent with `query`. A card that lists `labels` is about those alone.
 */
export function editInViewer(visit, query, labelOf) {
  visit.set({ panel: (card, viewer, signal) => panel(visit, query, card, labelOf(card), viewer, signal) });
}

function panel(visit, query, card, first, { advance, turnTo }, signal) {
  const { picture } = card;
  const rows = () =>
    (card.labels ?? visit.labels.map(({ label }) => label)).map((each) => rowOf(visit, each));
  const inHand = () => rowOf(visit, visit.editing);
  const answer = (...said) =>
    say(
      visit,
      query,
      said.map((each) => ({ picture, label: visit.editing, ...each })),
    );
  const editor = new BoxEditor(card, (boxes) => answer(...edited(inHand(), boxes)));

  /** An answer for the list's own label goes on to the next picture, unless there is more to do here. */
  const verdictButton = (verdict, text, said, options = { kind: `.${verdict}`, key: text[0] }) => {
    const onclick = () => {
      const given = said();
      answer(given);
      const done = card.labels
        ? rows().every(({ settled }) => settled)
        : visit.editing === first && (verdict === "no" || given.boxes);
      if (done) advance();
    };
    return Object.assign(button(text, onclick, { symbol: verdict, ...options }), { value: verdict });
  };
  const no = verdictButton("no", "No", () => refusal(inHand()).said);
  const yes = verdictButton("yes", "Yes", () => accepted(inHand()));
  const none = verdictButton("no", NONE, () => ({ verdict: "no" }), { key: "0" });
  const clear = button("Clear the answer", () => answer({ verdict: "clear" }), { symbol: "undo", key: "C" });

  function finish() {
    const answers = rows().map((row) => ({ picture, label: row.label, ...completed(row) }));
    whileBusy("Learning from it…", () => say(visit, query, answers));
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
    for (const each of [no, yes, none, clear, complete]) each.disabled = !ready;
    if (!ready) return;
    const [all, row] = [rows(), inHand()];
    const others = all.filter(({ label }) => label !== row.label);
    editor.edit(
      row,
      others.map((each) => ({ ...each, choose: choose(each.label) })),
    );
    for (const each of [yes, none]) each.setAttribute("aria-pressed", each.value === row.verdict);
    reword(no, refusal(row).text);
    clear.disabled = ["clear", undefined].includes(visit.sheet.answers.get(row.label)?.verdict);
    const finished = all.every((each) => each.settled || (each.verdict === "yes" && !each.boxes.length));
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

  const steps = stepButtons(visit, query, signal, (which, state, step) => step && turnTo(step.first.picture));
  const controls = [list, complete, meaning, h("div.row.halves", null, no, yes), none, clear, steps];
  return { pointer: editor, controls };
}

function summary({ verdict, confirmed, proposed }) {
  const given = confirmed.length > 0 ? count(confirmed.length, "box", "boxes") : verdict;
  return [given, proposed.length > 0 && `${proposed.length} proposed`].filter(Boolean).join(", ");
}
