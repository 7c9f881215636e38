// The strip of questions. An answered one is replaced where it stands, and the others stay put.

import { h } from "../dom.js";
import { store } from "../store.js";
import { Tile } from "../tile.js";
import { openViewer } from "../viewer.js";
import { button } from "../widgets.js";

export const QUESTIONS = 6;

export class Questions {
  constructor(page) {
    const { visit, signal } = page;
    Object.assign(this, { page, visit, tiles: [] });
    const events = {
      onkeydown: (event) => this.#move(event),
      onadvance: (event) => this.#step(event.target, 1),
    };
    this.strip = h("div.strip", events, h("p.none", null, "There is nothing left to ask."));
    const enter = button("Answer by keyboard", () => this.tiles[0]?.focus(), {
      kind: ".quiet.keyboard",
      key: "Q",
    });
    const [title, advice] = [h("h2"), h("p")];
    const head = h("header", null, h("div.row", { role: "status" }, title, advice), enter);
    this.element = h("section.questions", { "aria-label": "Questions" }, head, this.strip);

    const explain = () => {
      [title.textContent, advice.textContent] = visit.round.settled
        ? ["You can stop here", "Your last answers have hardly changed the matches."]
        : ["Is this what you mean?", "A cross on a box refuses only that box; 0 says none in the picture."];
    };
    const redraw = () => this.tiles.forEach((tile) => tile.draw());
    visit.watch(["round"], explain, signal);
    visit.watch(["questions"], () => this.#fill(), signal);
    visit.on(["marks", "pending"], redraw, signal);
    store.on(["whole"], redraw, signal);
  }

  #tile(card) {
    const { visit } = this;
    const onmark = (choices, verdict) => this.page.answer(choices, verdict);
    const onopen = () => {
      const cards = visit.questions;
      openViewer(visit, { cards }, cards.indexOf(card), {
        onmark,
        onclose: (last) => this.tiles[last]?.focus(),
      });
    };
    return new Tile(card, visit, { onopen, onmark, verdicts: ["no", "skip", "yes"] });
  }

  #fill() {
    const before = this.tiles;
    const focused = before.findIndex((tile) => tile.element.matches(":has(:focus-visible)"));
    this.tiles = this.visit.questions.map(
      (card) => before.find((tile) => tile.card === card) ?? this.#tile(card),
    );
    for (const tile of before) if (!this.tiles.includes(tile)) tile.element.remove();
    this.tiles.forEach(({ element }, i) => element.isConnected || this.strip.children[i].before(element));
    if (focused >= 0 && !this.tiles.includes(before[focused]))
      (this.tiles[focused] ?? this.tiles.at(-1))?.focus({ preventScroll: true });
  }

  #step(from, by) {
    const index = this.tiles.findIndex((tile) => tile.element.contains(from));
    this.tiles.at((index + by) % this.tiles.length)?.focus();
  }

  #move(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || !(by || event.key === "ArrowDown")) return;
    event.preventDefault();
    if (by) this.#step(event.target, by);
    else this.page.grid.enter();
  }
}
