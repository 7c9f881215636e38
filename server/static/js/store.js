// The page's state. It is held here and nowhere else: controls change it, and whatever shows it watches it.

import { sameObject } from "./parts.js";

class Store extends EventTarget {
  set(changes) {
    const keys = Object.keys(changes).filter((key) => changes[key] !== this[key]);
    Object.assign(this, changes);
    this.dispatchEvent(new CustomEvent("change", { detail: keys }));
  }

  /** Call `listener` whenever one of `keys` changes, until `signal` aborts. */
  on(keys, listener, signal) {
    const heard = ({ detail }) => detail.some((key) => keys.includes(key)) && listener();
    this.addEventListener("change", heard, { signal });
  }

  /** The same, and once now. */
  watch(keys, listener, signal) {
    listener();
    this.on(keys, listener, signal);
  }
}

/**
 * What holds in every view. `edition` changes when pictures come or go, and `whole` turns close-ups off.
 * `silence` says why the server does not answer; `dismissed` are warnings that have been read.
 */
export const store = Object.assign(new Store(), {
  status: {},
  edition: null,
  whole: false,
  visit: null,
  silence: null,
  dismissed: [],
});

const LONGEST_SELECTION = 20_000;

/**
 * What one entry of the browser's history shows: a list of cards, what is said of them, and which are selected.
 * A view adds its own keys. Values are replaced, never changed in place.
 */
export class Visit extends Store {
  source = null;
  cards = [];
  more = true;
  failure = null;
  /** The score that matches lie above, or null where there is no line. */
  line = null;
  /** Marks by picture: those that the server has taken since the cards came, and those on their way. */
  marks = new Map();
  pending = [];
  selected = new Set();
  /** How many marks the list's order is behind, or null when it is current. */
  held = null;
  scroll = 0;
  #seen = new Set();
  #loading = null;
  #anchor = null;

  /** Show another list, once its first page is here. `source` is as paging.js makes them. */
  async restart(source, changes = {}) {
    const page = await (this.#loading = source.next()).finally(() => (this.#loading = null));
    this.#seen = new Set();
    // A selection never outlives its list, so nothing unseen can be acted on.
    const fresh = { source, marks: new Map(), selected: new Set(), failure: null };
    this.set({ ...fresh, cards: this.#unseen(page.cards, source), more: page.more, ...changes });
  }

  loadMore(n) {
    if (!this.more || !this.source) return Promise.resolve();
    return this.#loading?.catch(() => {}) ?? (this.#loading = this.#load(this.source, n));
  }

  async #load(source, n) {
    const {
      cards = [],
      more = true,
      failure = null,
    } = await source.next(n).catch((failure) => ({ failure }));
    if (source !== this.source) return;
    this.#loading = null;
    this.set({ cards: this.cards.concat(this.#unseen(cards, source)), more, failure });
  }

  #unseen(cards, { everyFile }) {
    const identity = (card) => (everyFile ? card.path : card.picture);
    return cards.filter((card) => !this.#seen.has(identity(card)) && this.#seen.add(identity(card)));
  }

  /** How many cards lie above the line; -1 while it is not among them. */
  get aboveLine() {
    return this.line == null ? -1 : this.cards.findIndex((card) => card.score <= this.line);
  }

  #markOf(card) {
    const mark =
      this.pending.findLast((marks) => marks.has(card.picture))?.get(card.picture) ??
      this.marks.get(card.picture) ??
      card.answer ??
      card;
    if (mark.verdict !== "open") return mark;
    // Only boxes were refused. A card that proposes another one is unanswered.
    const refused = (box) => mark.refused.some((each) => sameObject(each, box));
    if (card.score != null && !card.boxes.every(refused)) return card;
    return { verdict: "no", boxes: mark.refused, ofBoxes: true };
  }

  /** "yes", "no", "skip" or "". */
  verdictOf(card) {
    const { verdict } = this.#markOf(card);
    return { example: "yes", clear: "" }[verdict] ?? verdict ?? "";
  }

  /** What is outlined, as {boxes, outline?}: what the person confirmed, or else what matched. */
  partOf(card) {
    const mark = this.#markOf(card);
    return mark.boxes?.length ? mark : card;
  }

  /**
   * Tell whether a plain no to a card refuses only the boxes shown. It is about the picture where none is shown,
   * where it takes back a yes to the picture, and where a search shows a coarse region on the whole picture.
   */
  asksOfBoxes(card, closeUp = false) {
    const mark = this.#markOf(card);
    if (mark.verdict === "no") return Boolean(mark.ofBoxes);
    const { boxes } = this.verdictOf(card) === "yes" ? mark : this.partOf(card);
    return boxes?.length > 0 && Boolean(this.labels || card.tight || closeUp);
  }

  /**
   * Give each of `choices`, a list of {card, part?, ofBoxes?}, a verdict. It shows at once, and is taken back if
   * `send` fails. A yes confirms its part, and a no `ofBoxes` refuses it. Any no keeps the part for a later yes.
   */
  async mark(choices, verdict, send) {
    const marks = choices.map(({ card, part = this.partOf(card), ofBoxes }) => {
      const { boxes = [], outline } = verdict === "clear" ? {} : part;
      return { picture: card.picture, verdict, boxes, outline, ofBoxes };
    });
    const sent = byPicture(marks);
    const others = () => this.pending.filter((each) => each !== sent);
    this.set({ pending: [...this.pending, sent] });
    try {
      const answer = await send(
        marks.map(({ picture, boxes, ofBoxes }) => ({
          picture,
          verdict,
          ...((verdict === "yes" || (verdict === "no" && ofBoxes)) && boxes.length && { boxes }),
        })),
      );
      this.set({ marks: new Map([...this.marks, ...sent]), pending: others() });
      return answer;
    } catch (error) {
      this.set({ pending: others() });
      throw error;
    }
  }

  /** Take in marks that the server has changed, as an undo does. */
  learn(marks) {
    this.set({ marks: new Map([...this.marks, ...byPicture(marks)]) });
  }

  /** Select a card, or unselect it. With `range`, select all from the one chosen before. */
  select(card, range) {
    const selected = new Set(this.selected);
    const ends = [this.cards.indexOf(this.#anchor), this.cards.indexOf(card)];
    if (range && selected.size && ends[0] >= 0) {
      for (const each of this.cards.slice(Math.min(...ends), Math.max(...ends) + 1)) selected.add(each);
    } else if (!selected.delete(card)) selected.add(card);
    this.#anchor = card;
    this.set({ selected });
  }

  /** Select the cards above the line or, if there are none, all. Resolves to false if there were too many. */
  async selectAll() {
    const { source } = this;
    const unfinished = () => this.more && this.aboveLine <= 0;
    while (unfinished() && this.cards.length < LONGEST_SELECTION) {
      await this.loadMore(Infinity);
      if (this.source !== source) return true;
      if (this.failure) throw this.failure;
    }
    this.set({ selected: new Set(this.cards.slice(0, this.aboveLine > 0 ? this.aboveLine : undefined)) });
    return !unfinished();
  }
}

const byPicture = (marks) => new Map(marks.map((mark) => [mark.picture, mark]));
