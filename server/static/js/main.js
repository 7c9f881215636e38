// Starts the page, and shows the view that the address names.

import { Problem } from "./api.js";
import "./archive.js";
import { byId, fill, h } from "./dom.js";
import { NO_FACTS } from "./filters.js";
import { ignoreDoubleClicks, listenToKeys, showShortcuts } from "./keys.js";
import { currentVisit, here, link, reload } from "./routes.js";
import { searchFiles, searchWords } from "./starting.js";
import { followStatus, readStatus } from "./status.js";
import { store } from "./store.js";
import { chooseFiles, listenForFiles, receiveFiles } from "./uploads.js";
import { browse } from "./views/browse.js";
import { duplicates } from "./views/duplicates.js";
import { labels } from "./views/labels.js";
import { search } from "./views/search.js";
import { searches } from "./views/searches.js";
import { skipped } from "./views/skipped.js";
import { button, notice, spinner, toast } from "./widgets.js";

/**
 * Each takes {id, query, visit, signal} and resolves to {title, content, ready?}. `signal` aborts when it is left.
 * After Back, `visit` is as it was left.
 */
const VIEWS = new Map(Object.entries({ browse, search, searches, labels, duplicates, skipped }));
let leaving = new AbortController();

async function show() {
  const visit = currentVisit();
  if (visit === store.visit) return;
  store.set({ visit });
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const route = here();
  for (const open of document.querySelectorAll("dialog.sheet")) open.close();
  for (const link of document.querySelectorAll("#bar nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(route.view) ? "page" : null;
  }
  byId("words").value = "";
  const main = byId("view");
  main.inert = true;
  const slow = setTimeout(() => signal.aborted || fill(main, spinner("Loading…")), 400);
  const { title, content, ready } = await draw({ ...route, visit, signal }).catch(failure);
  clearTimeout(slow);
  if (signal.aborted) return;
  document.title = `${title} · cbir`;
  fill(main, content).inert = false;
  dispatchEvent(new Event("viewshown"));
  scrollTo(0, visit.scroll);
  addEventListener("scroll", () => visit.set({ scroll: scrollY }), { signal, passive: true });
  ready?.();
}

async function draw(page) {
  if (!store.status.preset) await readStatus();
  return (VIEWS.get(page.view) ?? browse)(page);
}

function failure(error) {
  const { view, id, query } = here();
  // A saved search has filters of its own, which only an empty value overrides.
  const none = { folder: "", label: "", ...NO_FACTS };
  const filtered = view === "search" && Object.keys(none).some((name) => query[name] !== "");
  const actions = [
    button("Try again", reload),
    filtered && h("a.button", { href: link(`search/${id}`, none) }, "Open without filters"),
    h("a.button.primary", { href: "#/" }, "Browse the collection"),
  ];
  return { title: "Problem", content: notice("warning", "That did not work", error.message, ...actions) };
}

byId("query").addEventListener("submit", (event) => {
  event.preventDefault();
  const words = byId("words");
  words.blur();
  if (words.value.trim()) searchWords(words.value);
});
byId("upload").addEventListener("click", () => chooseFiles(searchFiles));
byId("help").addEventListener("click", showShortcuts);
history.scrollRestoration = "manual";
// A reload closes the viewer, so its entry becomes an ordinary one.
if (history.state?.layer) history.replaceState(null, "");
addEventListener("popstate", show);
// Handlers let their failures go, and this is the one place that reports them.
addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message, { failed: true });
  if (event.reason instanceof Problem) event.preventDefault();
});

receiveFiles("Drop to search by these pictures", searchFiles);
listenForFiles();
listenToKeys();
ignoreDoubleClicks();
followStatus();
show();
