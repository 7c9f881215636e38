// Where the page is: `#/view/id?query`, and the visit that each entry of the history returns to.

import { queryString } from "./api.js";
import { Visit } from "./store.js";

const KEPT_VISITS = 8;
const visits = new Map();

export function here() {
  const [path, query] = location.hash.slice(2).split("?");
  const [view, id] = path.split("/");
  return { view: view || "browse", id, query: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (path, query) => `#/${path}${queryString(query)}`;

/** From a layer, the new place takes the layer's entry, so that Back returns to what lay under it. */
export function go(path, query) {
  if (history.state?.layer) location.replace(link(path, query));
  else location.hash = link(path, query);
}

/** Change the address of this visit. */
export const relink = (path, query) => history.replaceState(history.state, "", link(path, query));

/** The visit of the history's current entry. A new one outdates others that show the same marks. */
export function currentVisit() {
  if (!history.state) history.replaceState({ visit: Math.random() }, "");
  const { view, id = "" } = here();
  const [key, subject] = [history.state.visit, view === "browse" ? null : view + id];
  const visit = visits.get(key) ?? Object.assign(new Visit(), { subject });
  for (const [each, other] of visits)
    if (each === key || (subject && other.subject === subject)) visits.delete(each);
  visits.set(key, visit);
  if (visits.size > KEPT_VISITS) visits.delete(visits.keys().next().value);
  return visit;
}

/** Draw the current view afresh. */
export function reload() {
  visits.delete(history.state?.visit);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Give something that covers the view an entry of its own, so that Back calls `close`. Returns what leaves it. */
export function enterLayer(close, signal) {
  if (!history.state.layer) history.pushState({ ...history.state, layer: true }, "");
  addEventListener("popstate", close, { signal });
  return () => {
    close();
    if (history.state?.layer) history.back();
  };
}
