// Numbers and names as the page writes them.

export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const fileName = (card) => (card.path ?? card.last_path)?.split(/[\\/]/).pop() ?? "Uploaded picture";

export const searchTitle = ({ name, text, examples: [first] }) =>
  name ??
  text ??
  (first ? `Like ${(first.path ?? first.last_path) ? fileName(first) : "your picture"}` : "Search");

export function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
