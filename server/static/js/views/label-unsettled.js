// This view leads through the pictures that a training set would leave out.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { byOffset } from "../paging.js";
import { openViewer } from "../viewer.js";
import { button, notice } from "../widgets.js";
import { count } from "../words.js";
import { exportLabels } from "./label-export.js";
import { editInViewer } from "./label-picture.js";

const ADVICE =
  "A trainer takes all that has no box for background, so a training set leaves these out. " +
  "Each opens with its boxes proposed: correct them, and press K to say that they are all there are.";

export async function unsettled(page) {
  const { query, visit, signal } = page;
  const about = { only: query.only, folder: query.folder };
  const element = h("div.page");

  async function start() {
    await visit.restart(byOffset("labels/unsettled", about));
    if (visit.cards.length) openViewer(visit, visit, 0, { onclose: draw });
    else await draw();
  }

  async function draw() {
    const left = (await api.get("labels/unsettled", { ...about, n: 0 })).count;
    const action = left
      ? button("Go through them", start, { kind: ".primary", key: "G" })
      : button("Export the labels", () => exportLabels(page), { kind: ".primary", symbol: "download" });
    fill(
      element,
      left
        ? notice("box", `${count(left, "picture is", "pictures are")} not settled`, ADVICE, action)
        : notice("yes", "Every answered picture is settled", "A training set will hold them all.", action),
    );
  }

  // A picture leaves the list once it is settled, so later pages start earlier.
  visit.on(["changed"], () => visit.source?.rewind(), signal);
  editInViewer(visit, { folder: query.folder, ask: false }, (card) => card.labels[0]);
  await draw();
  return element;
}
