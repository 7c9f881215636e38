// A visit's cards as an endless grid. Only the rows near the window exist as elements.

import { fill, h } from "./dom.js";
import { firstRow, layOut, placesIn } from "./rows.js";
import { store } from "./store.js";
import { Tile } from "./tile.js";
import { openViewer } from "./viewer.js";
import { button, iconButton, notice, spinner } from "./widgets.js";

/** How far beyond the window, in pixels, tiles are drawn and cards are fetched. */
const DRAWN = 600;
const FETCHED = 2000;
const SOON = 50;
const BAND = 64;

export class Grid {
  /**
   * `onmark` is as Tile takes it. `empty()` says what to do when there is no card, and `boundary(above)` fills the
   * line. `actions(card)` lists further things to do to a picture, as {symbol, label, key, run}.
   */
  constructor(visit, { label, onmark, empty, boundary, actions = () => [], signal }) {
    Object.assign(this, {
      visit,
      onmark,
      empty,
      boundary,
      actions,
      signal,
      tiles: new Map(),
      rows: [],
      reach: DRAWN,
    });
    const events = {
      onkeydown: (event) => this.#move(event),
      onadvance: (event) => this.focus(this.#indexOf(event.target) + 1),
    };
    this.band = h("div.boundary");
    this.list = h("div.grid", { role: "group", "aria-label": label, ...events });
    this.foot = h("div.foot");
    this.element = h("div.grid-area", null, this.band, this.list, this.foot);

    visit.on(["source"], () => this.#restart(), signal);
    visit.on(["cards", "line", "more", "failure"], () => this.layOut(), signal);
    visit.on(["marks", "pending", "selected"], () => this.#redraw(), signal);
    store.on(["whole"], () => this.#redraw(), signal);
    addEventListener("scroll", () => this.#fillWindow(), { signal, passive: true });
    addEventListener("resize", () => this.layOut(), { signal });
    addEventListener("viewshown", () => this.layOut(), { signal });
    addEventListener("keydown", (event) => this.#enter(event), { signal });
  }

  #restart() {
    const hadFocus = this.list.matches(":has(:focus-visible)");
    // What is in sight is drawn first, and the rows around it after that has been painted.
    this.reach = 0;
    requestAnimationFrame(() => setTimeout(() => ((this.reach = DRAWN), this.#fillWindow()), SOON));
    this.tiles.clear();
    this.list.replaceChildren();
    if (this.list.getBoundingClientRect().top < 0) scrollTo(0, 0);
    if (hadFocus) queueMicrotask(() => this.tiles.get(0)?.focus({ preventScroll: true }));
  }

  layOut() {
    if (!this.list.isConnected) return;
    const { cards, more, failure, aboveLine } = this.visit;
    const style = getComputedStyle(this.list);
    const [height, gap, foot] = ["--height", "--gap", "--foot"].map((name) =>
      parseFloat(style.getPropertyValue(name)),
    );
    const sizes = { width: this.list.clientWidth, height, gap, foot: this.onmark ? foot : 0, band: BAND };
    const layout = layOut(cards, { ...sizes, divide: aboveLine });
    Object.assign(this, { gap, rows: layout.rows, divide: aboveLine });
    this.list.style.height = `${layout.height}px`;
    this.list.dataset.count = cards.length;
    fill(this.band, aboveLine >= 0 && this.boundary(aboveLine)).hidden = aboveLine < 0;
    Object.assign(this.band.style, { top: `${layout.bandTop}px`, height: `${BAND}px` });
    const retry = () => button("Try again", () => this.visit.loadMore());
    if (failure) fill(this.foot, notice("warning", "Could not load the pictures", failure.message, retry()));
    else fill(this.foot, more ? spinner("Loading more…") : !cards.length && this.empty());
    this.#fillWindow(true);
  }

  /** Whether a new list would pull a picture from under someone. */
  get inUse() {
    const open = Boolean(document.querySelector(".viewer"));
    return open || this.visit.selected.size > 0 || this.list.matches(":hover, :focus-within");
  }

  #rowOf(index) {
    return firstRow(this.rows, (row) => row.end > index);
  }

  /** The focused tile stays, wherever it is, so that keys go on from it. */
  #fillWindow(moved = false, wanted = this.#indexOf(document.activeElement)) {
    if (!this.list.isConnected) return;
    const { top, bottom } = this.list.getBoundingClientRect();
    const from = firstRow(this.rows, (row) => top + row.top + row.height > -this.reach);
    const to = firstRow(this.rows, (row) => top + row.top > innerHeight + this.reach);
    const rows = [...this.rows.slice(from, to), wanted >= 0 && this.rows[this.#rowOf(wanted)]].filter(
      Boolean,
    );
    for (const [index, tile] of this.tiles) {
      if (rows.some((row) => row.first <= index && index < row.end)) continue;
      tile.element.remove();
      this.tiles.delete(index);
    }
    for (const row of rows) {
      for (const { index, left, width } of placesIn(row, this.visit.cards, this.gap)) {
        if (this.tiles.has(index) && !moved) continue;
        const { element } = this.tiles.get(index) ?? this.#add(index);
        Object.assign(element.style, {
          left: `${left}px`,
          top: `${row.top}px`,
          width: `${width}px`,
          height: `${row.height}px`,
        });
        element.classList.toggle("below", this.divide >= 0 && index >= this.divide);
      }
    }
    if (bottom < innerHeight + FETCHED && this.reach && !this.visit.failure) this.visit.loadMore();
  }

  #add(index) {
    const { visit, onmark, actions } = this;
    const card = visit.cards[index];
    const onopen = (event) => {
      if (event.shiftKey || event.ctrlKey || event.metaKey) return visit.select(card, event.shiftKey);
      openViewer(visit, visit, index, { onmark, actions, onclose: (last) => this.focus(last) });
    };
    const extras = actions(card).map(({ symbol, label, key, run }) =>
      iconButton(symbol, label, run, { kind: "", key }),
    );
    const tile = new Tile(card, visit, { onopen, onmark, extras });
    tile.tick = iconButton("select", "Select", (event) => visit.select(card, event.shiftKey), {
      kind: ".tick",
      key: "X",
    });
    tile.element.append(tile.tick);
    this.#showSelected(tile);
    // In the list's order, so that Tab and a screen reader follow it.
    const next = Math.min(...[...this.tiles.keys()].filter((each) => each > index));
    this.list.insertBefore(tile.element, this.tiles.get(next)?.element ?? null);
    this.tiles.set(index, tile);
    return tile;
  }

  #showSelected({ card, element, tick }) {
    tick.setAttribute("aria-pressed", element.classList.toggle("selected", this.visit.selected.has(card)));
  }

  #redraw() {
    this.list.classList.toggle("selecting", this.visit.selected.size > 0);
    for (const tile of this.tiles.values()) {
      tile.draw();
      this.#showSelected(tile);
    }
  }

  #indexOf(element) {
    return [...this.tiles].find(([, tile]) => tile.element.contains(element))?.[0] ?? -1;
  }

  focus(index) {
    if (!this.visit.cards[index] || this.signal.aborted) return;
    this.#fillWindow(false, index);
    this.tiles.get(index).focus();
  }

  /** Focus the first picture in view. */
  enter() {
    const top = this.list.getBoundingClientRect().top;
    this.focus(this.rows[firstRow(this.rows, (row) => top + row.top > 0)]?.first);
  }

  #enter(event) {
    if (!["ArrowRight", "ArrowDown"].includes(event.key) || event.target !== document.body) return;
    event.preventDefault();
    this.enter();
  }

  /** With Shift, the arrows select as they go. */
  #move(event) {
    const [by, across] =
      { ArrowLeft: [-1, 1], ArrowRight: [1, 1], ArrowUp: [-1], ArrowDown: [1] }[event.key] ?? [];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    const { visit } = this;
    const from = this.#indexOf(event.target);
    const to = across ? from + by : this.#inNextRow(from, by);
    this.focus(to);
    if (!event.shiftKey || !visit.cards[to]) return;
    if (!visit.selected.has(visit.cards[from])) visit.select(visit.cards[from]);
    visit.select(visit.cards[to], true);
  }

  #inNextRow(index, by) {
    const places = (row) => (this.rows[row] ? placesIn(this.rows[row], this.visit.cards, this.gap) : []);
    const row = this.#rowOf(index);
    const { left, width } = places(row).find((each) => each.index === index);
    const next = places(row + by);
    return (next.find((each) => each.left + each.width >= left + width / 2) ?? next.at(-1))?.index;
  }
}
