// The line between a search's matches and the rest: what it says, and the ways to move it.

import { askText } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { button } from "../widgets.js";
import { count } from "../words.js";

/** Unless the grid is behind the marks, only the line moves, and the person keeps their place. */
async function move(page, body) {
  const { visit } = page;
  if (visit.held != null || visit.tab !== "results")
    return page.change("patch", "", body, { tab: "results" });
  visit.set({ line: (await page.request("patch", "", body, 0)).line });
}

async function takeTop(page) {
  const advice =
    "The best ones become the matches, counting those that you marked yes. The search keeps that number.";
  const field = { type: "number", min: 1, max: 100_000, "aria-label": "How many" };
  const top = await askText("Take the top", advice, page.visit.round.likely || 20, "Move the line", {
    field,
  });
  if (top) await move(page, { top: +top });
}

export const lineActions = (page, { picture, score }) =>
  score == null
    ? []
    : [{ symbol: "line", label: "End the matches here", key: "L", run: () => move(page, { last: picture }) }];

export function boundary(page, above) {
  const { likely, line } = page.visit.round;
  const nothing = `Nothing ${likely ? "else " : ""}like that here. These come nearest`;
  return [
    h("b", null, above ? "Matches end here" : line ? "No other matches. These come nearest" : nothing),
    button("Take the top…", () => takeTop(page), { kind: ".quiet" }),
    line !== 0 && button("Reset the line", () => move(page, { line: 0 }), { kind: ".quiet" }),
  ];
}

export function summary(page) {
  const element = h("h2.summary", { role: "status" });
  function draw() {
    const { likely, line } = page.visit.round;
    const estimate = likely
      ? `About ${count(likely, "likely match", "likely matches")}`
      : "Nothing like that here";
    const text = line ? count(likely, "match", "matches") : estimate;
    fill(
      element,
      h("button.quiet", { title: "Take the top…", onclick: () => takeTop(page) }, h("span", null, text)),
    );
  }
  page.visit.watch(["round"], draw, page.signal);
  return element;
}
