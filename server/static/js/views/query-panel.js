// What a search is looking for: its words, its examples, and what it has learned.

import { fill, h } from "../dom.js";
import { closeUp, figure } from "../picture.js";
import { Pointer } from "../pointer.js";
import { chooseFiles } from "../uploads.js";
import { openViewer } from "../viewer.js";
import { button, field, whileBusy } from "../widgets.js";
import { count, fileName } from "../words.js";

export function queryPanel(page) {
  const { visit, signal } = page;
  const [words, examples, concept] = [h("p.words"), h("div.examples"), h("div.concept")];
  // Drawing the same again would fetch it again, and drop a box half dragged.
  const drawn = new Map();
  const redraw = (element, state, content) => {
    if (drawn.get(element) !== JSON.stringify(state)) fill(element, content());
    drawn.set(element, JSON.stringify(state));
  };

  function draw() {
    const { round } = visit;
    fill(words, round.name && round.text && `“${round.text}”`);
    redraw(examples, [round.examples, visit.example], () => examplesOf(page));
    redraw(concept, round.concept, () =>
      round.concept.length
        ? round.concept.map((card) => closeUp(card, `Part of ${fileName(card)}`))
        : h("small", null, "Mark a result yes, and the part that matters shows here."),
    );
  }
  visit.watch(["round", "example"], draw, signal);
  return h("div.query", null, words, examples, field("Learned so far", concept));
}

function examplesOf(page) {
  const { visit } = page;
  const { examples } = visit.round;
  const quiet = (text, onclick, symbol) => button(text, onclick, { kind: ".quiet", symbol });
  const add = quiet("Add example", () => chooseFiles((files) => page.addFiles(files)), "plus");
  const shown = examples.find((each) => each.picture === visit.example) ?? examples[0];
  if (!shown) return h("div.row.wrap.links", null, add);

  const mark = (verdict, boxes) =>
    whileBusy("Looking at that part…", () =>
      page.change("post", "/marks", { picture: shown.picture, verdict, boxes }),
    );
  const small = (card) => {
    const onclick = () => visit.set({ example: card.picture });
    return h(
      "button.small",
      { "aria-label": `Example ${fileName(card)}`, "aria-pressed": card === shown, onclick },
      figure(card),
    );
  };
  const pointer = new Pointer(shown, { onpick: ({ boxes }) => mark("example", boxes), keys: false });
  const links = h(
    "div.row.wrap.links",
    null,
    add,
    shown.boxes.length > 0 && quiet("Whole picture", () => mark("example", []), "image"),
    examples.length > 1 && quiet("Remove", () => mark("clear"), "no"),
  );
  // An example is not among its own results, so this is where its copies show.
  pointer.details.then(({ paths, near }) => {
    const copies = paths.filter((path) => path !== shown.path).length + near.length;
    if (copies)
      links.append(
        quiet(count(copies, "copy", "copies"), () => openViewer(visit, { cards: [shown] }, 0), "folder"),
      );
  });
  const gone = !shown.path && shown.last_path && `${fileName(shown)} is gone or has changed. `;
  return [
    pointer.element,
    h("small", null, gone, "Click a part, or draw a box."),
    examples.length > 1 && h("div.row.wrap", null, examples.map(small)),
    links,
  ];
}
