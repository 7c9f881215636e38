// What is said of the picture in hand, label by label. Every change is stored at once.
//
// `visit.sheet` is {picture, proposals, answers}, both by label. `visit.unsent` are answers on their way.

import { api } from "../api.js";
import { sameObject } from "../parts.js";
import { undoButtons } from "../toolbar.js";
import { notThese } from "../words.js";

/** Change answers, and take in what the server then says. Only the caller knows what to do with its question. */
export async function tell(visit, path, query, body) {
  const state = await api.post(`labels/${path}`, query, body);
  const { labels, undo, redo, changed } = state;
  const { sheet } = visit;
  const answers = sheet && new Map([...sheet.answers, ...byLabel(changed, sheet.picture)]);
  visit.set({ labels, undo, redo, changed, sheet: sheet && { ...sheet, answers } });
  return state;
}

/** Make the undo and redo buttons. `then(which, state, step)` follows each, inside `around(work)`. */
export function stepButtons(visit, query, signal, then, around = (work) => work()) {
  const take = (which, step) =>
    around(async () => {
      const state = await tell(visit, which, { ...query, ...step });
      const taken = state.changed.length > 0 && (which === "undo" ? state.redo : state.undo);
      await then(which, state, taken);
      return taken;
    });
  async function refresh() {
    const { labels, undo, redo } = await api.get("labels", { ...query, ask: false });
    visit.set({ labels, undo, redo });
  }
  return undoButtons(visit, take, refresh, signal);
}

const byLabel = (answers, picture) =>
  answers.filter((each) => each.picture === picture).map((each) => [each.label, each]);

/** A card that a search or a prediction gave proposes its own boxes for `label`. */
export function sheetOf(card, label, { answers = [], proposals = [] } = {}) {
  const proposed = new Map();
  for (const each of proposals)
    proposed.set(each.label, [...(proposed.get(each.label) ?? []), ...each.boxes]);
  if (card.score != null) proposed.set(label, card.boxes);
  return { picture: card.picture, proposals: proposed, answers: new Map(byLabel(answers, card.picture)) };
}

const equal = (box, other) => box.every((edge, i) => edge === other[i]);
const without = (boxes, others, same = equal) =>
  boxes.filter((box) => !others.some((other) => same(box, other)));

/** Return what will hold once the server has taken an answer. */
function after(held, { verdict, boxes, complete }) {
  if (verdict === "skip") return held;
  if (verdict === "yes") {
    const settled = complete ?? (held.settled && held.verdict === "yes");
    return { ...held, verdict, boxes: boxes ?? held.boxes, settled };
  }
  if (!boxes) return { verdict, boxes: [], refused: [], settled: verdict === "no" };
  const left = without(held.boxes, boxes);
  const stands = left.length > 0 || held.boxes.length === 0;
  return { ...(stands && held), boxes: left, refused: [...held.refused, ...boxes] };
}

/**
 * Return a label's `verdict` on the picture ("" for none), and the `boxes` to show: first those that are
 * `confirmed` and then, until it is `settled`, those that are `proposed`.
 */
export function rowOf({ sheet, unsent = [] }, label) {
  const stored = { refused: [], ...sheet.answers.get(label) };
  const held = { ...stored, boxes: stored.verdict === "yes" ? stored.boxes : [] };
  const sending = unsent.filter((each) => each.picture === sheet.picture && each.label === label);
  const { verdict, boxes: confirmed, refused, settled = false } = sending.reduce(after, held);
  const candidates = settled ? [] : (sheet.proposals.get(label) ?? []);
  const proposed = without(candidates, [...confirmed, ...refused], sameObject);
  return {
    label,
    verdict: verdict === "yes" || (verdict === "no" && settled) ? verdict : "",
    boxes: [...confirmed, ...proposed],
    confirmed,
    proposed,
    settled,
  };
}

/** Return the answers that an edit gives: a yes to a box that is new or moved, and a no to one that is gone. */
export function edited(row, boxes) {
  const [fresh, gone] = [without(boxes, row.boxes), without(row.boxes, boxes)];
  if (!fresh.length) return gone.length ? [{ verdict: "no", boxes: gone }] : [];
  const wrong = without(gone, row.confirmed);
  const yes = { verdict: "yes", boxes: without(boxes, row.proposed) };
  if (row.settled && gone.length) yes.complete = true;
  return wrong.length ? [{ verdict: "no", boxes: wrong }, yes] : [yes];
}

/** Say yes to all that a row shows. Where it shows no box, the last ones come back. */
export const accepted = ({ boxes }) => ({ verdict: "yes", ...(boxes.length && { boxes }) });

/** Say that the boxes shown are all there are. A yes with no box cannot list them, so it stays as it is. */
export const completed = ({ boxes, verdict }) =>
  boxes.length ? { verdict: "yes", boxes, complete: true } : { verdict: verdict || "no" };

/** Return a row's plain no with its words: it refuses the proposed boxes, or else those that are shown. */
export function refusal({ boxes, confirmed, proposed }) {
  if (!boxes.length) return { text: "No", said: { verdict: "no" } };
  const some = confirmed.length > 0 && proposed.length > 0;
  return {
    text: some ? "Not the dashed" : notThese(boxes),
    said: { verdict: "no", boxes: some ? proposed : boxes },
  };
}

/** Give `answers` as one step. They show at once, and are taken back if that fails. */
export async function say(visit, query, answers) {
  visit.set({ unsent: [...(visit.unsent ?? []), ...answers] });
  try {
    return await tell(visit, "batch", query, { answers });
  } finally {
    visit.set({ unsent: visit.unsent.filter((each) => !answers.includes(each)) });
  }
}
