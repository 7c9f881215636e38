// The geometry of boxes and outlines, in fractions of a picture. A part is {boxes, outline?}, its best box first.

export const WHOLE = [0, 0, 1, 1];
const STEPS = 10_000;
const END_OF_RING = "\uffff";
/** A close-up is this many times as wide as its box, and at least so many pixels of the original. */
const CONTEXT = 2.6;
const SQUARE_CONTEXT = 1.6;
const FEWEST_PIXELS = 72;

export const area = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
export const sameBox = (one, other) => one.every((edge, i) => Math.abs(edge - other[i]) < 3e-4);
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/** Tell whether two boxes are round one object, which is when their IoU is above a half. */
export function sameObject(a, b) {
  const common = a.map((edge, i) => (i < 2 ? Math.max : Math.min)(edge, b[i]));
  const shared = overlap(a, b) ? area(common) : 0;
  return 3 * shared > area(a) + area(b);
}

/** An outline as a string, a character for each number: as arrays, it would be most of a long list's memory. */
export const packed = (rings) =>
  rings
    .map((ring) => String.fromCharCode(...ring.flat().map((value) => Math.round(value * STEPS))))
    .join(END_OF_RING);

const unpacked = (outline) =>
  outline.split(END_OF_RING).map((ring) => Array.from(ring, (each) => each.charCodeAt() / STEPS));

/** SVG path data, in the picture's pixels. An outline stands for the first box. */
export function pathOf({ boxes, outline }, { width, height }) {
  const corners = ([x0, y0, x1, y1]) => [x0, y0, x1, y0, x1, y1, x0, y1];
  const rings = outline ? [...unpacked(outline), ...boxes.slice(1).map(corners)] : boxes.map(corners);
  const pixels = (value, i) => (value * (i % 2 ? height : width)).toFixed(2);
  return rings.map((ring) => `M${ring.map(pixels).join(" ")}Z`).join("");
}

/** The view that shows a part with a little context, in the picture's shape. It is WHOLE unless the part is small. */
export function viewOf({ boxes: [box] = [] }, { width, height }) {
  if (!box) return WHOLE;
  const [x0, y0, x1, y1] = box;
  const side = Math.max(CONTEXT * Math.max(x1 - x0, y1 - y0), FEWEST_PIXELS / Math.min(width, height));
  if (side > 0.6) return WHOLE;
  const [left, top] = [x0 + x1, y0 + y1].map((twice) => clamp((twice - side) / 2, 0, 1 - side));
  return [left, top, left + side, top + side];
}

/** A tighter view of one box, for rows of crops. It is square as far as the picture allows. */
export function squareOf([x0, y0, x1, y1], { width, height }) {
  const pixels = Math.max(
    SQUARE_CONTEXT * Math.max((x1 - x0) * width, (y1 - y0) * height),
    FEWEST_PIXELS / 2,
  );
  const sides = [width, height].map((whole) => Math.min(1, pixels / whole));
  const [left, top] = [x0 + x1, y0 + y1].map((twice, i) => clamp((twice - sides[i]) / 2, 0, 1 - sides[i]));
  return [left, top, left + sides[0], top + sides[1]];
}

/**
 * How unlikely it is that a click at [x, y] means a box: large ones and those clicked off centre count for less,
 * and so do those late in the picture's list, where the things that are most like objects come first.
 */
export function misfit(box, rank, point) {
  const off = (i) => (point[i] - (box[i] + box[i + 2]) / 2) / (box[i + 2] - box[i]);
  return Math.log(area(box)) / 2 + 10 * (off(0) ** 2 + off(1) ** 2) + rank / 20;
}

/** A part without the further boxes that lie outside a view: a yes confirms only what was seen. */
export const seenIn = ({ boxes = [], outline }, view) => ({
  outline,
  boxes: boxes.filter((box, i) => !i || overlap(box, view)),
});

/** A box whose `edges`, as [1, 0, 0, 0] for the left one, are moved by [x, y]. It stays a box within the picture. */
export function adjusted(box, edges, by, { width, height }) {
  const [[x0, x1], [y0, y1]] = [width, height].map((pixels, i) => {
    const [low, high, least] = [box[i], box[i + 2], Math.max(1 / pixels, 1e-4)];
    const lowest = edges[i] ? -low : low - high + least;
    const highest = edges[i + 2] ? 1 - high : high - low - least;
    const shift = clamp(by[i], Math.min(0, lowest), Math.max(0, highest));
    return [low + edges[i] * shift, high + edges[i + 2] * shift];
  });
  return [x0, y0, x1, y1].map((edge) => +clamp(edge, 0, 1).toFixed(5));
}
