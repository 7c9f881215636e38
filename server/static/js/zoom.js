// A picture that can be enlarged and moved, down to the original's own pixels.

import { url } from "./api.js";
import { h } from "./dom.js";
import { area, clamp } from "./parts.js";
import { cropUrl, place, thumbnailUrl } from "./picture.js";

const PREVIEW_SIDE = 2048;
const LARGEST_CROP = 4096;
const LARGEST_PIXEL = 12;
const SETTLING = 150;

export class Zoom {
  /** `frame` is the picture's rectangle, and `element` the window on it. `onchange` follows each move. */
  constructor(card, onchange) {
    Object.assign(this, { card, onchange, scale: 1, centre: [0.5, 0.5] });
    const image = (src) => h("img", { alt: "", draggable: "false", src });
    this.preview = image(url(`pictures/${card.picture}/preview`));
    this.frame = h("div.frame", null, image(thumbnailUrl(card.picture)), this.preview);
    this.element = h("div.lens", null, this.frame);
    new ResizeObserver(() => this.move(this.scale, this.centre)).observe(this.element);
  }

  /** The window's size and the picture's, on the screen. */
  #sizes(scale = this.scale) {
    const { clientWidth, clientHeight } = this.element;
    const { width, height } = this.card;
    const pixel = Math.min(clientWidth / width, clientHeight / height) * scale;
    return { window: [clientWidth, clientHeight], picture: [width * pixel, height * pixel], pixel };
  }

  /** The box that is in sight. */
  get view() {
    const { window, picture } = this.#sizes();
    const edge = (sign, i) => clamp(this.centre[i] + (sign * window[i]) / picture[i] / 2, 0, 1);
    return [edge(-1, 0), edge(-1, 1), edge(1, 0), edge(1, 1)];
  }

  /** Where a point of the screen lies in the picture. */
  at({ x, y }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    return [(x - left) / width, (y - top) / height];
  }

  show([x0, y0, x1, y1]) {
    this.move(1 / (x1 - x0), [(x0 + x1) / 2, (y0 + y1) / 2]);
  }

  /** Enlarge by a factor, keeping the picture's point `fixed` where it is. */
  by(factor, fixed = this.centre) {
    const scale = clamp(
      this.scale * factor,
      1,
      Math.max(4, LARGEST_PIXEL / this.#sizes(1).pixel, this.scale),
    );
    const centre = this.centre.map((middle, i) => fixed[i] + ((middle - fixed[i]) * this.scale) / scale);
    this.move(scale, centre);
  }

  pan(...pixels) {
    const { picture } = this.#sizes();
    const centre = this.centre.map((middle, i) => middle - pixels[i] / picture[i]);
    this.move(this.scale, centre);
  }

  move(scale, centre) {
    const { window, picture, pixel } = this.#sizes(scale);
    const margin = (i) => (pixel ? Math.min(0.5, window[i] / picture[i] / 2) : 0);
    Object.assign(this, {
      scale,
      centre: centre.map((middle, i) => clamp(middle, margin(i), 1 - margin(i))),
    });
    this.frame.style.setProperty("--scale", scale);
    this.frame.style.translate = this.centre.map((middle) => `${-100 * middle}%`).join(" ");
    this.element.classList.toggle("enlarged", scale > 1);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#sharpen(), SETTLING);
    this.onchange();
  }

  /** Where the preview is too coarse, lay the original's pixels over what is in sight. */
  #sharpen() {
    const { window, picture, pixel } = this.#sizes();
    const wanted = Math.min(
      Math.max(...picture) * devicePixelRatio,
      Math.max(this.card.width, this.card.height),
    );
    if (!pixel || wanted <= PREVIEW_SIDE || !area(this.view)) return;
    const side = Math.min(LARGEST_CROP, Math.ceil(Math.max(...window) * devicePixelRatio));
    const onload = () => {
      if (crop !== this.latest) return;
      this.frame.querySelector(".crop")?.remove();
      this.preview.after(crop);
    };
    const src = cropUrl(this.card.picture, this.view, side);
    const crop = (this.latest = place(
      h("img.crop", { alt: "", draggable: "false", onload, src }),
      this.view,
    ));
  }
}
