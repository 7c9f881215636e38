// The controls that go with a grid: undo and redo, close-ups, updating, and acting on a selection.

import { api } from "./api.js";
import { askLabel } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { thumbnailUrl } from "./picture.js";
import { searchFor } from "./starting.js";
import { store } from "./store.js";
import { choiceOf } from "./tile.js";
import { button, icon, iconButton, reword, toast, whileBusy } from "./widgets.js";
import { count, number } from "./words.js";

const MOST_EXAMPLES = 100;

/**
 * Undo and redo, each showing the step that it would take: `visit.undo` and `visit.redo`, as {id, text, first}.
 * `take(which, query)` does "undo" or "redo", and the query names that step. If another window has changed the
 * answers since, the server refuses, and `refresh()` reads the steps again.
 */
export function undoButtons(visit, take, refresh, signal) {
  const control = (name, done, key) => {
    const which = name.toLowerCase();
    const onclick = async () => {
      // The id is read after the answers that are on their way, so that a quick undo takes back the last.
      const step = await take(which, { step: () => visit[which]?.id ?? 0 }).catch(async (error) => {
        if (error.outdated) await refresh();
        throw error;
      });
      toast(step ? `${done}: ${step.text}` : `There is nothing to ${which}.`);
    };
    const element = h(`button.step.${which}`, { "aria-label": name, "aria-keyshortcuts": key, onclick });
    const draw = () => {
      const step = visit[which];
      element.title = step ? `${name}: ${step.text} (${key})` : `Nothing to ${which}`;
      element.setAttribute("aria-disabled", !step);
      const picture = step && h("img", { alt: "", src: thumbnailUrl(step.first.picture) });
      fill(
        element,
        icon(which),
        which === "undo" && [picture, h("span", null, step ? `Undo: ${step.text}` : name)],
      );
    };
    visit.watch([which], draw, signal);
    return element;
  };
  return h("div.row.steps", null, control("Undo", "Undone", "U"), control("Redo", "Redone", "Shift+U"));
}

export function wholeButton(signal) {
  const element = iconButton("whole", "Turn close-ups off", () => store.set({ whole: !store.whole }), {
    kind: "",
    key: "W",
  });
  store.watch(["whole"], () => element.setAttribute("aria-pressed", store.whole), signal);
  return element;
}

/** Shows while `visit.held` is not null: the grid stands still, that many marks behind. */
export function updateButton(visit, grid, text, update) {
  const onclick = async (event) => {
    await update();
    if (!event.detail) grid.enter();
  };
  const element = button(text, onclick, { kind: ".primary", symbol: "update", key: "R" });
  const draw = () => {
    element.hidden = visit.held == null;
    reword(element, visit.held > 0 ? `${text} (${number(visit.held)})` : text);
  };
  visit.watch(["held"], draw, grid.signal);
  return element;
}

export function selectAllButton(visit) {
  const onclick = async () => {
    const complete = await whileBusy("Selecting…", () => visit.selectAll());
    if (!complete) toast(`Selected the first ${number(visit.selected.size)}.`);
  };
  return iconButton("select", "Select all, or all above the line", onclick, { kind: "", key: "A" });
}

/** What can be done with the selected cards. `more(choices)` adds a view's own buttons. */
export function selectionBar({ visit, onmark, signal }, more = () => []) {
  const bar = h("div.dock.selection", { role: "toolbar", "aria-label": "Selection" });
  const clear = () => visit.set({ selected: new Set() });

  function draw() {
    const { size } = visit.selected;
    const choices = () =>
      visit.cards.filter((card) => visit.selected.has(card)).map((card) => choiceOf(visit, card));
    const mark = (text, verdict) => {
      const onclick = () => onmark(choices(), verdict).then(clear);
      return button(text, onclick, {
        kind: `.${verdict}`,
        symbol: verdict === "clear" ? "undo" : verdict,
        key: text[0],
      });
    };
    const search = button(`Search with ${count(size, "example")}`, () => searchFor(choices()), {
      kind: onmark ? "" : ".primary",
      symbol: "search",
      key: "G",
    });
    const controls = [
      h("b", { role: "status" }, `${number(size)} selected`),
      ...(onmark ? [mark("No", "no"), mark("Yes", "yes"), mark("Clear marks", "clear")] : []),
      size <= MOST_EXAMPLES && search,
      ...more(choices),
      iconButton("no", "Clear the selection", clear, { key: "Escape" }),
    ];
    fill(bar, size > 0 && controls).hidden = !size;
  }
  visit.watch(["selected"], draw, signal);
  return bar;
}

/** Say yes for a label to all of `choices()`, as one step. */
export function labelButton(choices, suggestion = "") {
  async function label() {
    const chosen = choices();
    const pictures = count(chosen.length, "picture");
    const name = await askLabel(
      `Label ${pictures}`,
      "Each gets a yes for it, with what is outlined.",
      suggestion,
      "Label",
    );
    if (!name) return;
    const { label } = await api.post("labels", null, { label: name });
    const answers = chosen.map(({ card, part }) => ({
      label,
      picture: card.picture,
      verdict: "yes",
      boxes: part.boxes.length ? part.boxes : undefined,
    }));
    await api.post("labels/batch", { ask: false }, { answers });
    toast(`Labelled ${pictures} “${label}”.`);
  }
  return button("Label", label, { symbol: "label" });
}
