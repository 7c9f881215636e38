// How many files each year has and, within the chosen year, each month.

import { h } from "../dom.js";
import { years } from "../filters.js";
import { link } from "../routes.js";
import { count, date } from "../words.js";

/** `months` are counted under every filter of `query` but its date. */
export function timeline(months, query) {
  const year = /^\d{4}(?=$|-[\d-]+$)/.exec(query.taken ?? "")?.[0];
  const inYear = year ? months.filter(({ value }) => value.startsWith(`${year}-`)) : [];
  return [bars("Years", years(months), year, query), bars("Months", inYear, query.taken?.slice(0, 7), query)];
}

function bars(label, counts, chosen, query) {
  const most = Math.max(...counts.map(({ files }) => files));
  function bar({ value, files }) {
    const title = `${date(value)}: ${count(files, "file")}`;
    const column = h("i");
    column.style.height = `${Math.max(8, 100 * Math.sqrt(files / most))}%`;
    return h(
      "a",
      {
        href: link("", { ...query, taken: value }),
        title,
        "aria-label": title,
        "aria-current": value === chosen,
      },
      h("span", null, column),
      value.length > 4 ? date(value).slice(0, 3) : value,
    );
  }
  return counts.length > 0 && h("nav.timeline", { "aria-label": label }, counts.map(bar));
}
