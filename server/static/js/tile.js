// One picture in a grid or a strip. It holds nothing: `draw` shows what the visit says of it.

import { fill, h } from "./dom.js";
import { extras as added } from "./extras.js";
import { isTyping } from "./keys.js";
import { WHOLE, seenIn, viewOf } from "./parts.js";
import { figure } from "./picture.js";
import { searchFor } from "./starting.js";
import { store } from "./store.js";
import { iconButton } from "./widgets.js";
import { NONE, count, fileName, notThese } from "./words.js";

const viewFor = (part, card) => (store.whole ? WHOLE : viewOf(part, card));

/** A card with the part that its tile shows, as `Visit.mark` takes it. What a mark holds is kept whole. */
export function choiceOf(visit, card) {
  const part = visit.partOf(card);
  const view = viewFor(part, card);
  const ofBoxes = visit.asksOfBoxes(card, view !== WHOLE);
  return { card, part: part.verdict ? part : seenIn(part, view), ofBoxes };
}

const refusal = ({ part, ofBoxes }) => (ofBoxes ? notThese(part.boxes) : NONE);

export class Tile {
  /** `onmark(choices, verdict)`, where given, stores `verdicts`. `extras` are further controls. */
  constructor(card, visit, { onopen, onmark, verdicts = ["no", "yes"], extras = [] }) {
    Object.assign(this, { card, visit, onmark });
    const part = visit.partOf(card);
    this.figure = figure(card, part, viewFor(part, card));
    this.opener = h("button.open", { "aria-label": fileName(card), onclick: onopen }, this.figure);
    const like = iconButton("search", "More like this", () => searchFor([choiceOf(visit, card)]), {
      kind: ".like",
      key: "M",
    });
    this.buttons = onmark ? verdicts.map((verdict) => this.#verdictButton(verdict)) : [];
    const byKey = (text, key, onclick) =>
      h("button.unseen", { "aria-keyshortcuts": key, tabindex: -1, onclick }, text);
    const clear = byKey("Clear", "C", () => this.#mark("clear"));
    const none = byKey(NONE, "0", () => (onmark([{ card }], "no"), this.#advance()));
    this.badges = h("span.badges");
    const attributes = {
      "data-picture": card.picture,
      onpointermove: (event) => this.#follow(event),
      onpointerleave: () => this.#release(),
    };
    const controls = onmark && h("div.verdicts", null, this.buttons, clear, none);
    this.element = h(
      "div.tile",
      attributes,
      this.opener,
      this.badges,
      h("div.more", null, extras, like),
      controls,
    );
    this.draw();
  }

  #verdictButton(verdict) {
    const label = verdict[0].toUpperCase() + verdict.slice(1);
    const onclick = (event) => {
      // A shortcut says its verdict and goes on to the next picture. The button itself toggles.
      const byShortcut = !event.isTrusted;
      this.#mark(this.visit.verdictOf(this.card) === verdict && !byShortcut ? "clear" : verdict);
      if (byShortcut) this.#advance();
    };
    return Object.assign(iconButton(verdict, label, onclick, { kind: `.${verdict}`, key: label[0] }), {
      value: verdict,
    });
  }

  #advance() {
    this.element.dispatchEvent(new Event("advance", { bubbles: true }));
  }

  #mark(verdict) {
    if (verdict !== (this.visit.verdictOf(this.card) || "clear"))
      this.onmark([choiceOf(this.visit, this.card)], verdict);
  }

  /** Keys act on the picture under a moving mouse, unless someone is typing. */
  #follow({ pointerType, movementX, movementY }) {
    const focused = document.activeElement;
    if (
      pointerType === "mouse" &&
      (movementX || movementY) &&
      !this.element.contains(focused) &&
      !isTyping(focused)
    )
      this.opener.focus({ preventScroll: true, focusVisible: false });
  }

  /** A focus that the pointer brought shows no ring, so it must leave with the pointer. */
  #release() {
    this.element.querySelector(":focus:not(:focus-visible)")?.blur();
  }

  focus(options) {
    this.opener.focus({ focusVisible: true, ...options });
  }

  draw() {
    const [verdict, part] = [this.visit.verdictOf(this.card), this.visit.partOf(this.card)];
    this.element.dataset.verdict = verdict;
    for (const button of this.buttons) button.setAttribute("aria-pressed", button.value === verdict);
    const cross = this.buttons.find(({ value }) => value === "no");
    if (cross) cross.title = `${refusal(choiceOf(this.visit, this.card))} (N)`;
    this.figure.show(part, viewFor(part, this.card));
    if (part !== this.drawn) fill(this.badges, badges(this.card, (this.drawn = part)));
  }
}

function badges(card, { boxes = [] }) {
  const { exact, near, path, last_path: lastPath } = card;
  return [
    ...added.badges.map((badge) => badge(card)),
    exact > 0 &&
      h("span", { title: "Other files with the very same picture" }, `+${count(exact, "copy", "copies")}`),
    near > 0 && h("span.near", { title: "Resized or recompressed versions" }, `+${near} near`),
    boxes.length > 1 && h("span", { title: "Matches in this picture" }, `× ${boxes.length}`),
    !path && lastPath && h("span", { title: lastPath }, `Gone or changed: ${fileName({ path: lastPath })}`),
  ];
}
