// Lays cards out in justified rows. It is arithmetic alone, so it can place pictures that are not drawn.

import { clamp } from "./parts.js";

const ratioOf = ({ width, height }) => clamp(width / height, 0.6, 2.4);

/**
 * Rows of {first, end, top, height} that are about `height` high, plus a `foot` below each picture.
 * A band of `band` pixels comes before the card at `divide`, and `bandTop` says where.
 */
export function layOut(cards, { width, height, gap, foot, divide, band }) {
  const rows = [];
  let [top, bandTop] = [0, null];
  for (let first = 0, end = 0; first < cards.length; first = end) {
    if (first === divide) [bandTop, top] = [top, top + band];
    const last = first < divide ? divide : cards.length;
    let ratios = ratioOf(cards[end++]);
    // One more goes in if at least half of it fits.
    while (end < last && (ratios + ratioOf(cards[end]) / 2) * height + gap * (end - first) <= width)
      ratios += ratioOf(cards[end++]);
    const filling = (width - gap * (end - first - 1)) / ratios;
    const tall = Math.round(Math.min(filling, end === last ? height * 1.15 : height * 2));
    rows.push({ first, end, top, height: tall + foot, scale: Math.min(filling, tall + 0.5) });
    top += tall + foot + gap;
  }
  return { rows, bandTop, height: top };
}

/** Each card of a row, as {index, left, width}. */
export function placesIn({ first, end, scale }, cards, gap) {
  let left = 0;
  return cards.slice(first, end).map((card, i) => {
    const place = { index: first + i, left, width: ratioOf(card) * scale };
    left += place.width + gap;
    return place;
  });
}

/** The index of the first row that passes a test which all later rows pass too. */
export function firstRow(rows, passes) {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(rows[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
