// What is said of the picture in hand, label by label. Every change is stored at once.
//
// `visit.sheet` is {picture, proposals, answers}, both by label. `visit.unsent` are answers on their way.

import { api } from "../api.js";

/** Change answers, and take in what the server then says. Only the caller knows what to do with its question. */
export async function tell(visit, path, query, body) {
  const state = await api.post(`labels/${path}`, query, body);
  const { labels, undo, redo, changed } = state;
  const { sheet } = visit;
  const answers = sheet && new Map([...sheet.answers, ...byLabel(changed, sheet.picture)]);
  visit.set({ labels, undo, redo, changed, sheet: sheet && { ...sheet, answers } });
  return state;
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

/** A label's `verdict` ("" for none) and the `boxes` to show: those that were given, or else those `proposed`. */
export function rowOf({ sheet, unsent = [] }, label) {
  const sending = new Map(byLabel(unsent, sheet.picture));
  const { verdict = "clear", boxes = [], complete } = sending.get(label) ?? sheet.answers.get(label) ?? {};
  const given = verdict === "no" || (verdict === "yes" && boxes.length > 0);
  return {
    label,
    verdict: verdict === "clear" ? "" : verdict,
    boxes: verdict === "no" ? [] : given ? boxes : (sheet.proposals.get(label) ?? []),
    proposed: !given,
    complete: verdict === "no" || Boolean(complete),
  };
}

/** Changing the boxes says yes to those that are left, and no if there are none. */
export const boxed = (boxes) => (boxes.length ? { verdict: "yes", boxes } : { verdict: "no" });

/** A yes to all that a row shows, and to there being no others. Where it shows none, the last boxes come back. */
export const accepted = ({ boxes }) => ({ verdict: "yes", ...(boxes.length && { boxes, complete: true }) });

/** Give `answers` as one step. They show at once, and are taken back if that fails. */
export async function say(visit, query, answers, complete = []) {
  visit.set({ unsent: [...(visit.unsent ?? []), ...answers] });
  try {
    return await tell(visit, "batch", query, { answers, complete });
  } finally {
    visit.set({ unsent: visit.unsent.filter((each) => !answers.includes(each)) });
  }
}
