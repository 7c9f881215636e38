// Sources of pages for a grid.

import { api } from "./api.js";

export const PAGE = 60;
const LONGEST_PAGE = 500;

/** Pages of `results` or `marks`. `first`, if given, is the first one, fetched already. */
export function byOffset(path, query, first) {
  let offset = 0;
  let reached = 0;
  let rewound = false;
  return {
    everyFile: query.fold === "none",
    async next(wanted = PAGE) {
      if (rewound) [offset, rewound] = [0, false];
      const n = Math.min(LONGEST_PAGE, reached - offset + wanted);
      const page = first ?? (await api.get(path, { ...query, offset, n }));
      const cards = page.results ?? page.marks;
      [first, offset] = [null, offset + cards.length];
      reached = Math.max(reached, offset);
      return { cards, more: page.more };
    },
    /** The order has changed, so read it from the top again; the visit leaves out what it holds already. */
    rewind() {
      rewound = true;
    },
  };
}

/** The files that pass `filters`, or with none the overview. */
export function byKey(filters = {}) {
  let after;
  return {
    everyFile: Object.values(filters).some(Boolean),
    async next(wanted = PAGE) {
      const page = await api.peek("pictures", { ...filters, after, n: Math.min(LONGEST_PAGE, wanted) });
      after = page.next;
      return { cards: page.pictures, more: Boolean(after) };
    },
  };
}
