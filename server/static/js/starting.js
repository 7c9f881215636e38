// The ways to start a search: from pictures, words or files.

import { api } from "./api.js";
import { setFacts } from "./filters.js";
import { go, here } from "./routes.js";
import { sendFiles } from "./uploads.js";
import { whileBusy } from "./widgets.js";

/** The search page asks for its own first round, with its filters. */
const NO_ROUND = { n: 0, questions: 0 };

const open = ({ id }) => go(`search/${id}`);

/** `choices` is a list of {card, part?}. */
export function searchFor(choices) {
  const examples = choices.map(({ card, part }) => ({ picture: card.picture, box: part?.boxes?.[0] }));
  return whileBusy("Searching…", async () => open(await api.post("searches", NO_ROUND, { examples })));
}

/** Words stay within the folder and the filters that are being browsed. Filters with no other words list files. */
export function searchWords(text) {
  const { view, query } = here();
  const kept = { folder: query.folder || undefined, ...(view === "browse" && setFacts(query)) };
  return whileBusy("Searching…", async () => {
    const understood = await api.peek("words", { text });
    const filters = { ...kept, ...setFacts(understood.filters) };
    if (!understood.text) return go("", filters);
    const { id } = await api.post("searches", NO_ROUND, { text });
    go(`search/${id}`, filters);
  });
}

/** The first file that can be read starts the search. */
export async function searchFiles(files) {
  let search;
  const send = async (form) => {
    search = await api.post(search ? `searches/${search.id}/uploads` : "searches/uploads", NO_ROUND, form);
  };
  await sendFiles(files, send).finally(() => search && open(search));
}

export const addFiles = (id, files) =>
  sendFiles(files, (form) => api.post(`searches/${id}/uploads`, NO_ROUND, form));
