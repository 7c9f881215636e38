// A picture to point at: click one of its things or regions, or drag a box, at any magnification.

import { api } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { followGestures } from "./gestures.js";
import { WHOLE, area, misfit, pathOf, sameBox, seenIn, viewOf } from "./parts.js";
import { highlight } from "./picture.js";
import { store } from "./store.js";
import { button, iconButton } from "./widgets.js";
import { Zoom } from "./zoom.js";

const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

export class Pointer {
  /** `onpick` gets a part. With `keys`, its buttons have shortcuts. `details` is a promise. */
  constructor(card, { part = card, onpick, keys = true }) {
    Object.assign(this, { card, part, regions: [] });
    const [margins, regions] = ["margins", "regions"].map((name) => svg("g", { class: name }));
    this.chosen = svg("g", { class: "chosen" });
    const viewBox = `0 0 ${card.width} ${card.height}`;
    const attributes = {
      viewBox,
      preserveAspectRatio: "none",
      role: "group",
      "aria-label": "Parts of the picture",
    };
    const overlay = svg("svg", attributes, margins, regions, this.chosen);
    this.zoom = new Zoom(card, () => this.whole.setAttribute("aria-pressed", this.zoom.scale === 1));
    this.zoom.frame.append(overlay);
    this.tools = this.#tools(keys);
    this.element = h("div.pointer", null, this.zoom.element, this.tools);
    this.element.style.setProperty("--ratio", card.width / card.height);

    const pick = (picked) => {
      this.#arm(false);
      onpick(picked);
    };
    const draw = (box) => {
      overlay.classList.toggle("dragging", Boolean(box));
      this.show(this.part, box);
    };
    const regionAt = (event) => this.#regionAt(event, regions);
    followGestures(this.zoom, { armed: () => this.#armed, draw, pick, regionAt });
    const light = (region) => {
      for (const path of regions.children) path.classList.toggle("pointed", path.region === region);
    };
    overlay.addEventListener("pointermove", (event) =>
      light(event.pointerType !== "touch" && regionAt(event)),
    );
    overlay.addEventListener("pointerleave", () => light(null));
    this.show(part);
    this.zoom.show(store.whole ? WHOLE : viewOf(part, card));

    this.details = api.peek(`pictures/${card.picture}`).then((details) => {
      const known = details.regions;
      const path = (region, more) =>
        Object.assign(svg("path", { d: pathOf(region, card), ...more }), { region });
      const control = (region, i) => {
        const onkeydown = (event) => {
          if (event.key !== "Enter" && event.key !== " ") return;
          event.preventDefault();
          pick(region);
        };
        return path(region, {
          tabindex: 0,
          role: "button",
          "aria-label": `Part ${i + 1} of ${known.length}`,
          onkeydown,
        });
      };
      fill(regions, known.map(control));
      // Smoothing leaves gaps between regions. A wide unseen stroke gives a click there to a large neighbour.
      fill(
        margins,
        known
          .toSorted((one, other) => area(one.boxes[0]) - area(other.boxes[0]))
          .map((region) => path(region)),
      );
      this.regions = known;
      this.show(this.part);
      return details;
    });
  }

  /** Things overlap, so where the pointer is on one of `paths`, the likeliest of those under it is meant. */
  #regionAt(event, paths) {
    if (!paths.contains(event.target)) return event.target.region;
    const point = this.zoom.at(event);
    const under = document.elementsFromPoint(event.x, event.y).filter((each) => each.parentNode === paths);
    const cost = ({ region }) => misfit(region.boxes[0], this.regions.indexOf(region), point);
    return under.reduce((best, each) => (cost(each) < cost(best) ? each : best), event.target).region;
  }

  #tools(keys) {
    const tool = (symbol, label, onclick, key) =>
      iconButton(symbol, label, onclick, { kind: "", key: keys ? key : null });
    const toggle = () => this.zoom.show(this.zoom.scale > 1 ? WHOLE : this.closeUp);
    this.whole = tool("whole", "See all of it", toggle, "W");
    this.drawer = button("Draw a box", () => this.#arm(!this.#armed), {
      kind: ".draw",
      symbol: "box",
    });
    this.drawer.setAttribute("aria-pressed", false);
    const closer = tool("plus", "Zoom in", () => this.zoom.by(2), "+");
    const further = tool("minus", "Zoom out", () => this.zoom.by(0.5), "-");
    return h("div.zooming", null, this.drawer, further, closer, this.whole);
  }

  get #armed() {
    return this.zoom.element.matches(".armed");
  }

  #arm(armed) {
    this.drawer.setAttribute("aria-pressed", this.zoom.element.classList.toggle("armed", armed));
  }

  get closeUp() {
    return viewOf(this.part, this.card);
  }

  /** Outline another part or, for now, a box that is being drawn. */
  show(part, drawing) {
    this.part = part;
    // A clicked region is stored as its box, so the box finds the outline again.
    const known = part.boxes?.length && this.regions.find((each) => sameBox(each.boxes[0], part.boxes[0]));
    const shown = drawing ? { boxes: [drawing] } : { ...part, outline: part.outline ?? known?.outline };
    fill(this.chosen, highlight(shown, this.card));
  }

  /** The part that a yes confirms. */
  get seen() {
    return seenIn(this.part, this.zoom.view);
  }

  /** Shift and an arrow moves the picture. */
  panBy(event) {
    if (!event.shiftKey || !PANS[event.key]) return;
    event.preventDefault();
    this.zoom.pan(...PANS[event.key]);
  }
}
