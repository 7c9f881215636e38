// One search: its results, and the rounds of feedback that improve them.

import { api } from "../api.js";
import { byId, h } from "../dom.js";
import { factsIn, setFacts } from "../filters.js";
import { Grid } from "../grid.js";
import { PAGE, byOffset } from "../paging.js";
import { here, relink } from "../routes.js";
import { addFiles } from "../starting.js";
import { store } from "../store.js";
import {
  labelButton,
  selectAllButton,
  selectionBar,
  undoButtons,
  updateButton,
  wholeButton,
} from "../toolbar.js";
import { receiveFiles } from "../uploads.js";
import { button, notice, segments } from "../widgets.js";
import { number, searchTitle } from "../words.js";
import { boundary, lineActions, summary } from "./line.js";
import { queryPanel } from "./query-panel.js";
import { QUESTIONS, Questions } from "./questions.js";
import { searchActions } from "./search-actions.js";
import { exportMatches } from "./search-export.js";
import { chips, steering } from "./steering.js";

export async function search({ id, query, visit, signal }) {
  const page = new SearchPage(id, query, visit, signal);
  const [{ names }] = await Promise.all([api.peek("labels/names"), page.open()]);
  return {
    title: searchTitle(visit.round),
    content: page.layout(names),
    ready: () => (byId("words").value = visit.round.text ?? ""),
  };
}

/** Its visit also holds the `filters`, the `tab`, the latest `round`, the `questions` in the strip, and `held`. */
class SearchPage {
  constructor(id, { folder, label, fold, ...rest }, visit, signal) {
    Object.assign(this, { id, visit, signal, path: `searches/${encodeURIComponent(id)}` });
    visit.set({ filters: { folder, label, fold, ...factsIn(rest) }, tab: visit.tab ?? "results" });
  }

  /** After Back the grid is as it was left, and offers to catch up with whatever has happened since. */
  async open() {
    const { round } = this.visit;
    if (!this.visit.source) return this.update();
    const now = await this.request("get", "", undefined, 0);
    if (["yes", "no", "likely", "line"].some((key) => now[key] !== round[key])) this.hold(0);
  }

  layout(labelNames) {
    const { visit, signal } = this;
    const grid = (this.grid = new Grid(visit, {
      label: "Results",
      onmark: (choices, verdict) => this.markInGrid(choices, verdict),
      empty: () => this.empty(),
      boundary: (above) => boundary(this, above),
      actions: (card) => lineActions(this, card),
      signal,
    }));
    const tabs = segments("Show", { results: "", yes: "", no: "" }, visit.tab, (tab) => this.update({ tab }));
    const texts = ({ yes, no }) => ({
      results: "Results",
      yes: `Yes ${number(yes)}`,
      no: `No ${number(no)}`,
    });
    visit.watch(["round", "tab"], () => tabs.update(visit.tab, texts(visit.round)), signal);
    store.on(["edition"], () => this.hold(0), signal);
    receiveFiles("Drop to add examples to this search", (files) => this.addFiles(files), signal);

    const actions = searchActions(this);
    const side = [actions.title, queryPanel(this), chips(this), steering(this, labelNames), actions.element];
    const toolbar = h(
      "div.toolbar",
      null,
      summary(this),
      h(
        "div.dock",
        null,
        updateButton(visit, grid, "Update results", () => this.update()),
      ),
      tabs,
      selectAllButton(visit),
      wholeButton(signal),
      undoButtons(visit, this.retrace.bind(this), () => this.update(), signal),
    );
    const selection = selectionBar(grid, (choices) => [
      labelButton(choices, visit.round.name ?? visit.round.text ?? ""),
      button("Export", () => exportMatches(this, choices()), { symbol: "download" }),
    ]);
    return h(
      "div.split",
      null,
      h("aside.side", { "aria-label": "The query" }, side),
      h("div.page", null, new Questions(this).element, toolbar, grid.element, selection),
    );
  }

  empty() {
    const { tab, round } = this.visit;
    if (tab !== "results")
      return notice(
        tab,
        `Nothing is marked ${tab} yet`,
        "Use the tick and the cross on any result, or the Y and N keys.",
      );
    const advice =
      round.folder || round.label || Object.keys(setFacts(round.filters)).length
        ? "Widen or remove a filter to see more."
        : "You have marked every picture. Export the matches, or index more.";
    return notice("search", "Nothing more to show", advice);
  }

  /** One request: make a change, if any, and take in the round that comes back. */
  async request(method, path, body, n = PAGE, filters = this.visit.filters) {
    const round = await api[method](`${this.path}${path}`, { ...filters, n, questions: QUESTIONS }, body);
    this.visit.set({ round, undo: round.undo, redo: round.redo });
    return round;
  }

  /** Make a change that comes from outside the grid, and show the new order at once. */
  async change(method, path, body, { tab = this.visit.tab, filters = this.visit.filters } = {}) {
    const round = await this.request(method, path, body, PAGE, filters);
    await this.show(round, { tab, filters, questions: round.questions });
  }

  update(changes) {
    return this.change("get", "", undefined, changes);
  }

  async filter(changes) {
    await this.update({ filters: { ...this.visit.filters, ...changes } });
    if (here().id === this.id) relink(`search/${this.id}`, this.visit.filters);
  }

  addFiles(files) {
    return addFiles(this.id, files).finally(() => this.update());
  }

  show(round, { tab = this.visit.tab, filters = this.visit.filters, ...changes } = {}) {
    const [source, line] =
      tab === "results"
        ? [byOffset(`${this.path}/results`, filters, round), round.line]
        : [byOffset(`${this.path}/marks`, { ...filters, fold: undefined, verdict: tab }), null];
    return this.visit.restart(source, { tab, filters, line, held: null, ...changes });
  }

  /** The order has changed, but the grid stays as it is until the person asks. */
  hold(marks) {
    this.visit.source.rewind();
    this.visit.set({ held: (this.visit.held ?? 0) + marks });
  }

  /** A marked question gives its place to a new one, and the others stay put. */
  async mark(choices, verdict, n) {
    const round = await this.visit.mark(choices, verdict, (marks) =>
      this.request("post", "/marks/batch", { marks }, n),
    );
    const [done, shown] = [choices.map(({ card }) => card), this.visit.questions].map(
      (cards) => new Set(cards.map((card) => card.picture)),
    );
    const fresh = round.questions.filter((card) => !shown.has(card.picture));
    const questions = this.visit.questions.map((card) => (done.has(card.picture) ? fresh.shift() : card));
    this.visit.set({ questions: questions.filter(Boolean) });
    return round;
  }

  async markInGrid(choices, verdict) {
    await this.mark(choices, verdict, 0);
    this.hold(choices.length);
  }

  async answer(choices, verdict) {
    const round = await this.mark(choices, verdict, PAGE);
    return this.grid.inUse ? this.hold(1) : this.show(round);
  }

  /** Undo or redo. Resolves to the step that was taken. */
  async retrace(which, step) {
    const round = await this.request("post", `/${which}`, undefined, PAGE, {
      ...this.visit.filters,
      ...step,
    });
    this.visit.set({ questions: round.questions });
    if (this.visit.held == null && !this.grid.inUse) await this.show(round);
    else if (round.step) {
      this.visit.learn(round.changed);
      this.hold(
        which === "undo" ? -Math.min(this.visit.held ?? 0, round.changed.length) : round.changed.length,
      );
    }
    return round.step;
  }
}
