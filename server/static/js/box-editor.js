// A picture whose boxes can be removed, moved, resized and added to, with a close-up of each beneath it.

import { fill, h } from "./dom.js";
import { adjusted, area, sameBox, squareOf, viewOf } from "./parts.js";
import { figure, place } from "./picture.js";
import { Pointer } from "./pointer.js";
import { iconButton } from "./widgets.js";

/** Which of a box's edges, as [x0, y0, x1, y1], follow each grip. */
const ALL = [1, 1, 1, 1];
const GRIPS = {
  n: [0, 1, 0, 0],
  e: [0, 0, 1, 0],
  s: [0, 0, 0, 1],
  w: [1, 0, 0, 0],
  nw: [1, 1, 0, 0],
  ne: [0, 1, 1, 0],
  se: [0, 0, 1, 1],
  sw: [1, 0, 0, 1],
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** In pixels of the screen. */
const NUDGE = 3;
const SHORTEST_DRAG = 3;
/** A run of nudges is one change, which ends after so many milliseconds. */
const PAUSE = 700;

export class BoxEditor extends Pointer {
  #boxes = [];
  #changed = [];
  #layer = h("div.boxes");
  #others = h("div.others");
  #crops = h("div.crops");
  /** The box that is being moved, as {index, box}. */
  #moving = null;
  #timer;

  /** `onchange(boxes)` follows each change, and should end in `edit`. */
  constructor(card, onchange) {
    super(card, { part: { boxes: [] }, onpick: ({ boxes: [box] }) => this.#add(box) });
    this.onchange = (boxes) => onchange((this.#changed = boxes));
    this.zoom.frame.append(this.#others, this.#layer);
    const add = iconButton("plus", "Add a box", () => this.#add(this.#middle()), { kind: ".add", key: "B" });
    this.element = h("div.editor", null, this.element, h("div.tray", null, this.#crops, add, this.tools));
  }

  /** Those of the boxes that are `proposed` are not confirmed yet. `others` are only shown, as rows with `choose`. */
  edit({ boxes: given, proposed }, others = []) {
    // A box keeps its place when a change confirms it, so that the keys stay on it.
    const placeOf = (box) => this.#changed.findIndex((each) => sameBox(each, box));
    const known = given.every((box) => placeOf(box) >= 0);
    const boxes = (this.#boxes = known ? given.toSorted((a, b) => placeOf(a) - placeOf(b)) : given);
    // Elements are kept, and with them the focus.
    for (const parent of [this.#layer, this.#crops])
      while (parent.children.length > boxes.length) parent.lastChild.remove();
    boxes.forEach((box, i) => {
      const element = this.#layer.children[i] ?? this.#layer.appendChild(this.#box(i));
      place(element, this.#moving?.index === i ? this.#moving.box : box);
      // To a tap it is a region like any other, and picking one that is there already chooses it.
      element.region = { boxes: [box] };
      element.classList.toggle("proposed", proposed.includes(box));
      element.classList.toggle("topmost", box[1] < 0.07);
      // The largest go underneath, so that each can be reached.
      element.style.zIndex = Math.round(1000 * (1 - area(box)));
      const crop = this.#crops.children[i] ?? this.#crops.appendChild(this.#crop(i));
      crop.querySelector(".figure").show({ boxes: [box] }, squareOf(box, this.card));
    });
    const other = ({ label, boxes, proposed, choose }) =>
      boxes.map((box) => {
        const name = h("button", { tabindex: -1, onpointerdown: keep, onclick: choose }, label);
        return place(h(proposed.includes(box) ? "div.proposed" : "div", null, name), box);
      });
    fill(this.#others, others.map(other));
  }

  get closeUp() {
    return this.#near(Math.max(0, [...this.#layer.children].indexOf(document.activeElement)));
  }

  #near(index) {
    return viewOf({ boxes: this.#boxes.slice(index) }, this.card);
  }

  #box(index) {
    const attributes = {
      tabindex: 0,
      role: "group",
      "aria-label": `Box ${index + 1}`,
      onpointerdown: (event) => this.#grab(event, index),
      onkeydown: (event) => this.#press(event, index),
      onblur: () => this.#settle(),
    };
    const grips = Object.keys(GRIPS).map((name) => h("span.grip", { "data-grip": name }));
    return h("div.box", attributes, grips, this.#remover(index, "Remove this box"));
  }

  #crop(index) {
    const onclick = () => {
      this.zoom.show(this.#near(index));
      this.#focus(index);
    };
    const look = h(
      "button.look",
      { "aria-label": `Look at box ${index + 1}`, onclick },
      figure(this.card, {}),
    );
    return h("div", null, look, this.#remover(index, `Remove box ${index + 1}`));
  }

  #remover(index, label) {
    const element = iconButton("no", label, () => this.#remove(index), { kind: ".remove" });
    element.addEventListener("pointerdown", keep);
    return Object.assign(element, { tabIndex: -1 });
  }

  #focus(index) {
    this.#layer.children[index]?.focus({ preventScroll: true });
  }

  #middle() {
    const [x0, y0, x1, y1] = this.zoom.view;
    const between = (low, high, share) => +(low + share * (high - low)).toFixed(5);
    return [0.4, 0.6].flatMap((share) => [between(x0, x1, share), between(y0, y1, share)]);
  }

  #add(box) {
    this.#settle();
    if (!this.#boxes.some((each) => sameBox(each, box))) this.onchange([...this.#boxes, box]);
    this.#focus(this.#boxes.findIndex((each) => sameBox(each, box)));
  }

  #remove(index) {
    this.#settle();
    const focused = this.element.contains(document.activeElement);
    this.onchange(this.#boxes.toSpliced(index, 1));
    if (focused)
      (this.#layer.children[index] ?? this.element.querySelector(".add")).focus({ preventScroll: true });
  }

  /** Move `edges` of a box by pixels of the screen. */
  #move(index, from, edges, pixels) {
    const { width, height } = this.zoom.frame.getBoundingClientRect();
    const box = adjusted(from, edges, [pixels[0] / width, pixels[1] / height], this.card);
    this.#moving = { index, box };
    place(this.#layer.children[index], box);
  }

  #settle() {
    clearTimeout(this.#timer);
    if (!this.#moving) return;
    const { index, box } = this.#moving;
    this.#moving = null;
    this.onchange(this.#boxes.with(index, box));
  }

  /** A finger moves only a box that has been tapped, so that a swipe over the others scrolls. */
  #grab(event, index) {
    const { currentTarget: element, target, x, y, pointerType, button, shiftKey, isPrimary } = event;
    const chosen = element === document.activeElement;
    if (button || shiftKey || !isPrimary || (pointerType === "touch" && !chosen)) return;
    keep(event);
    this.#settle();
    const [from, dragging] = [this.#boxes[index], new AbortController()];
    const listen = (type, listener) => element.addEventListener(type, listener, { signal: dragging.signal });
    element.setPointerCapture(event.pointerId);
    listen("pointermove", (now) => {
      const pixels = [now.x - x, now.y - y];
      if (now.isPrimary && (this.#moving || Math.hypot(...pixels) >= SHORTEST_DRAG))
        this.#move(index, from, GRIPS[target.dataset.grip] ?? ALL, pixels);
    });
    listen("lostpointercapture", () => (dragging.abort(), this.#settle()));
  }

  #press(event, index) {
    const arrow = !event.altKey && !event.metaKey && ARROWS[event.key];
    if (arrow) {
      const pixels = arrow.map((sign) => sign * NUDGE);
      this.#move(index, this.#moving?.box ?? this.#boxes[index], event.shiftKey ? GRIPS.se : ALL, pixels);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#settle(), PAUSE);
    } else if (["Delete", "Backspace"].includes(event.key)) {
      if (!event.repeat) this.#remove(index);
    } else return event.key === "Shift" || this.#settle();
    event.preventDefault();
    event.stopPropagation();
  }
}

/** Keeps a press from the picture underneath, which would draw or pan. */
const keep = (event) => event.stopPropagation();
