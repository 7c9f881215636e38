// A grid whose ticks and crosses are answers, and whose pictures open in the editor.

import { Grid } from "../grid.js";
import { selectAllButton, wholeButton } from "../toolbar.js";
import { editInViewer } from "./label-picture.js";
import { stepButtons, tell } from "./label-sheet.js";

/** Each card is about `labelOf(card)`. `reload()` reads the list again; the other options are Grid's. */
export function answerGrid({ query: { folder }, visit, signal }, { labelOf, reload, ...options }) {
  const query = { folder, ask: false };
  const cardsByPicture = () => new Map(visit.cards.map((card) => [card.picture, card]));

  function onmark(choices, verdict) {
    const labelled = (mark, i) => ({ ...mark, label: labelOf(choices[i].card) });
    return visit.mark(choices, verdict, (marks) =>
      tell(visit, "batch", query, { answers: marks.map(labelled) }),
    );
  }

  /** The grid stands still. It is as many behind as it has pictures whose answers have changed. */
  function hold() {
    const cards = cardsByPicture();
    visit.learn(
      visit.changed.filter(
        ({ picture, label }) => cards.has(picture) && label === labelOf(cards.get(picture)),
      ),
    );
    visit.source.rewind?.();
    const before = (card) => (card.answer ?? card).verdict?.replace("open", "no") ?? "";
    const marked = [...visit.marks.keys()].map((picture) => cards.get(picture));
    visit.set({ held: marked.filter((card) => visit.verdictOf(card) !== before(card)).length });
  }

  /** It stands still only for its own marks, and only if every change is listed. */
  let behind;
  const noting = (work) => ((behind = visit.held > 0), work());
  const retraced = (which, { changed }, step) => (step && behind && step.size === changed.length) || reload();

  visit.on(["changed"], hold, signal);
  editInViewer(visit, query, labelOf);
  const grid = new Grid(visit, { ...options, onmark, signal });
  const steps = stepButtons(visit, query, signal, retraced, noting);
  return { grid, tools: [selectAllButton(visit), wholeButton(signal), steps] };
}
