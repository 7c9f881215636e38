// Numbers and names as the page writes them.

export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const fileName = (card) => (card.path ?? card.last_path)?.split(/[\\/]/).pop() ?? "Uploaded picture";

/** These are the two kinds of no: to a picture, and to some boxes. */
export const NONE = "None in this picture";
export const notThese = ({ length }) => (length > 1 ? `Not these ${length}` : "Not this box");

export const searchTitle = ({ name, text, examples: [first] }) =>
  name ??
  text ??
  (first ? `Like ${(first.path ?? first.last_path) ? fileName(first) : "your picture"}` : "Search");

export function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** As much of 2017-06-01T12:30:00 as there is, in words. No time zone comes into it. */
export function date(text) {
  const [year, month, day, hour, minute] = text.split(/\D/);
  const name = month && new Date(2000, month - 1).toLocaleString("en", { month: "long" });
  return [day && +day, name, year].filter(Boolean).join(" ") + (minute ? `, ${hour}:${minute}` : "");
}

export function clock(seconds) {
  const text = new Date(1000 * seconds).toISOString().slice(11, 19);
  return text.replace(/^00:0?|^0/, "");
}

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(size || 1) / 3));
  return power ? `${(size / 1000 ** power).toFixed(1)} ${"kMGT"[power - 1]}B` : count(size, "byte");
}
