// Draws a picture, or a close-up of it, with a part outlined.

import { url } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { WHOLE, area, pathOf, squareOf } from "./parts.js";

const CLOSE_UP_SIDE = 448;

export const thumbnailUrl = (picture) => url(`pictures/${picture}/thumbnail`);

export const cropUrl = (picture, box, side) =>
  url(`pictures/${picture}/crop`, { box: box.map((edge) => +edge.toFixed(5)).join(), side });

/** Put an element over a box of its parent. */
export function place(element, [x0, y0, x1, y1]) {
  const [left, top, width, height] = [x0, y0, x1 - x0, y1 - y0].map((share) => `${100 * share}%`);
  Object.assign(element.style, { left, top, width, height });
  return element;
}

/** The outline, with a shade over the rest of the picture. */
export function highlight(part, card) {
  if (!part.boxes?.length) return [];
  const d = pathOf(part, card);
  const rest = `M0 0H${card.width}V${card.height}H0Z${d}`;
  return [
    part.boxes.length === 1 && svg("path", { class: "shade", d: rest }),
    svg("path", { class: "halo", d }),
    svg("path", { class: "outline", d }),
  ];
}

/** A thumbnail. `.show(part, view)` changes what is outlined, and how much of the picture is seen. */
export function figure(card, part = card, view = WHOLE) {
  const { picture, width, height } = card;
  const image = (attributes) => h("img", { decoding: "async", alt: "", draggable: "false", ...attributes });
  const [thumbnail, overlay] = [image({ src: thumbnailUrl(picture) }), svg("svg", { "aria-hidden": true })];
  const window = h("span.window", null, thumbnail, overlay);
  const element = h("span.figure", null, window);
  let [drawn, sharp] = [];

  element.show = (part, view) => {
    const state = [part.boxes, part.outline, view].join("|");
    if (state === drawn) return;
    drawn = state;
    const [x0, y0, across, down] = [view[0], view[1], view[2] - view[0], view[3] - view[1]];
    element.style.setProperty("--shape", (across * width) / (down * height));
    overlay.setAttribute("viewBox", [x0 * width, y0 * height, across * width, down * height].join(" "));
    fill(overlay, highlight(part, card));
    // The thumbnail, enlarged, stands in until the original's pixels come.
    place(thumbnail, [-x0 / across, -y0 / down, (1 - x0) / across, (1 - y0) / down]);
    const src = area(view) < 1 && cropUrl(picture, view, CLOSE_UP_SIDE);
    if (src === sharp?.getAttribute("src")) return;
    sharp?.remove();
    sharp = src ? image({ class: "crop", loading: "lazy", fetchpriority: "low", src }) : null;
    if (sharp) overlay.before(sharp);
  };
  element.show(part, view);
  return element;
}

/** A card's part, as near as makes sense. */
export const closeUp = (card, label) =>
  h(
    "span.close-up",
    { role: "img", "aria-label": label },
    figure(card, card, squareOf(card.boxes[0] ?? WHOLE, card)),
  );
