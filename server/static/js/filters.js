// Filters by what files say of themselves: their chips, and the dialogs that set them.

import { api } from "./api.js";
import { askText, dialog } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { button, icon } from "./widgets.js";
import { date, number } from "./words.js";

const NAMES = {
  taken: "Date",
  place: "Place",
  keyword: "Keyword",
  camera: "Camera",
  kind: "Kind",
  name: "File name",
};
const KINDS = { photo: "Photos", raw: "RAW files", video: "Videos" };
export const FACTS = Object.keys(NAMES);

/** Those that an address or a round names, empty ones included. */
export const factsIn = (query) =>
  Object.fromEntries(FACTS.filter((name) => name in query).map((name) => [name, query[name]]));

export const setFacts = (query) =>
  Object.fromEntries(Object.entries(factsIn(query)).filter(([, value]) => value));

export const NO_FACTS = Object.fromEntries(FACTS.map((name) => [name, ""]));

/** A period in words that the date field takes back. An address may hold one in words already. */
function period(value) {
  if (!/^[\d.-]+$/.test(value)) return value;
  const [from, to] = value.split("..").map((end) => end && date(end));
  if (to === undefined) return from;
  return from && to ? `${from} to ${to}` : from ? `Since ${from}` : `Until ${to}`;
}

export const wording = (name, value) =>
  name === "taken" ? period(value) : name === "kind" ? KINDS[value] : value;

/** A chip for each filter in `filters`, and a button for each other. `onchange` gets {name: value}, "" to clear. */
export function filterBar(filters, onchange) {
  async function choose(name) {
    const value = await (name === "name" ? askName() : pick(name, { ...filters, [name]: undefined }));
    if (value) await onchange({ [name]: value });
  }
  const chip = (name, text = wording(name, filters[name])) =>
    h(
      "button.chip",
      { "aria-label": `Remove the filter ${NAMES[name]}: ${text}`, onclick: () => onchange({ [name]: "" }) },
      h("small", null, NAMES[name]),
      h("span", null, text),
      icon("no"),
    );
  const adder = (name) => button(NAMES[name], () => choose(name), { kind: ".adder", symbol: "plus" });
  return h(
    "div.filters",
    { role: "group", "aria-label": "Filters" },
    FACTS.filter((name) => filters[name]).map((name) => chip(name)),
    FACTS.filter((name) => !filters[name]).map(adder),
  );
}

const askName = () => askText("File name", "Only files with this in their name.", "", "Filter");

/** Months as [{value, files}], summed by year. */
export function years(months) {
  const sums = new Map();
  for (const { value, files } of months)
    if (value) sums.set(value.slice(0, 4), (sums.get(value.slice(0, 4)) ?? 0) + files);
  return [...sums].map(([value, files]) => ({ value, files }));
}

const pick = (by, filters) =>
  dialog(NAMES[by], (finish) => {
    const list = h("div.choices.counted");
    const problem = h("p", { role: "alert", hidden: true });
    const input = h("input", {
      "aria-label": NAMES[by],
      placeholder: by === "taken" ? "2017, May 2017 or 2016 to 2018" : "Type to narrow the list",
      maxlength: 200,
      autofocus: true,
      oninput: show,
    });
    const row = ({ value, files }) =>
      h(
        "button.choice",
        { type: "button", onclick: () => finish(value) },
        h("b", null, wording(by, value)),
        h("small", null, number(files)),
      );
    const isTyped = ({ value }, typed) =>
      value.startsWith(typed) || period(value).toLowerCase().startsWith(typed.toLowerCase());

    async function show() {
      const containing = input.value.trim();
      problem.hidden = true;
      const { counts } = await api.get("counts", { ...filters, by, containing });
      const rows =
        by === "taken"
          ? [
              ...years(counts).filter((each) => isTyped(each, containing)),
              ...counts.filter((each) => containing && each.value.length > 4 && isTyped(each, containing)),
            ]
          : counts;
      const none = containing ? `None of these files has “${containing}”.` : "None of these files has one.";
      const nothing = !(containing && by === "taken") && h("p", null, none);
      fill(list, rows.length ? rows.map(row) : nothing);
    }

    /** The server reads what was typed as it would in a search, so both take the same dates and places. */
    async function typed(text) {
      const phrase = `taken ${by === "place" ? "in " : ""}${text}`.slice(0, 200);
      const understood = await api.get("words", { text: phrase });
      return understood.text ? "" : understood.filters[by];
    }
    async function onsubmit(event) {
      event.preventDefault();
      const text = input.value.trim();
      const value = text && ["taken", "place"].includes(by) && (await typed(text));
      if (value) return finish(value);
      if (by !== "taken") {
        await show();
        return list.querySelector("button")?.click();
      }
      if (!text) return finish();
      problem.textContent = "That is not a date. Try 2017, 4 May 2017, before 2019 or 2016 to 2018.";
      problem.hidden = false;
    }
    show();
    return h("form", { onsubmit }, by !== "kind" && input, problem, list);
  });
