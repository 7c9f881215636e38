// The overview and the folders: where a search starts.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { filterBar, setFacts } from "../filters.js";
import { Grid } from "../grid.js";
import { PAGE, byKey } from "../paging.js";
import { thumbnailUrl } from "../picture.js";
import { go, link, reload } from "../routes.js";
import { deviceName } from "../status.js";
import { store } from "../store.js";
import { labelButton, selectAllButton, selectionBar, updateButton } from "../toolbar.js";
import { button, icon, notice } from "../widgets.js";
import { count } from "../words.js";
import { timeline } from "./timeline.js";

export async function browse({ query, visit, signal }) {
  const { folder, latest } = query;
  const filters = { folder, ...setFacts(query) };
  const isFiltered = Object.keys(filters).length > 1;
  if (!store.status.images) {
    store.on(["edition"], reload, signal);
    return { title: "Browse", content: nothingYet() };
  }

  async function load() {
    const { edition } = store;
    const counted = (more) => api.peek("counts", { ...filters, by: "taken", ...more });
    const everyDate = counted({ taken: undefined });
    const [listing, { counts: months }, { counts }] = await Promise.all([
      api.peek("folders", { folder }),
      everyDate,
      filters.taken ? counted() : everyDate,
    ]);
    const passing = counts.reduce((sum, { files }) => sum + files, 0);
    await visit.restart(byKey({ ...filters, latest }), { listing, months, passing, edition, held: null });
  }
  if (!visit.source) await load();

  const grid = new Grid(visit, { label: "Pictures", empty: isFiltered ? nonePass : nothingYet, signal });
  const [title, shelf, total] = [h("div"), h("nav.shelf", { "aria-label": "Folders" }), h("span")];
  const narrowing = h("div.narrowing");
  const narrow = (changes) => go("", { folder, latest, ...setFacts({ ...filters, ...changes }) });
  function draw() {
    fill(title, heading(visit.listing.trail));
    fill(shelf, !isFiltered && folderCards(visit.listing, folder, 0));
    const bar = filterBar(filters, narrow);
    const order = h(
      "button",
      { class: latest ? "chip" : "adder", "aria-pressed": Boolean(latest) },
      "Latest first",
    );
    order.addEventListener("click", () => go("", { folder, latest: latest ? undefined : true }));
    if (!isFiltered && visit.months.some(({ value }) => value)) bar.append(order);
    fill(narrowing, bar, timeline(visit.months, filters));
    if (isFiltered) total.textContent = `${count(visit.passing, "file")}, the latest first. `;
    else total.textContent = folder ? "" : `${count(store.status.images, "picture")}. `;
  }
  visit.watch(["listing"], draw, signal);

  // If the folder itself has gone, drawing afresh says so once, and offers a way on.
  const update = () => load().catch(reload);
  function catchUp() {
    if (visit.edition === store.edition) return;
    if (visit.cards.length < PAGE && !grid.inUse) update();
    else visit.set({ held: 0 });
  }
  store.watch(["edition"], catchUp, signal);

  const advice = `Open one and click the part you mean, or drop in a picture of your own${store.status.reads_text ? ", or describe it in words" : ""}.`;
  const device = deviceName() && h("small", null, ` Running on the ${deviceName()}.`);
  return {
    title: visit.listing.trail.at(-1)?.name ?? "Browse",
    content: h(
      "div.page",
      null,
      h("header.intro", null, title, selectAllButton(visit), h("p", null, total, advice, device)),
      shelf,
      narrowing,
      grid.element,
      h("div.dock", null, updateButton(visit, grid, "Show new pictures", update)),
      selectionBar(grid, (choices) => [labelButton(choices)]),
    ),
  };
}

const nonePass = () => notice("search", "No file passes these filters", "Remove one to see more.");

function nothingYet() {
  return store.status.indexing
    ? notice(
        "image",
        "Getting your pictures ready",
        "They appear here as they are indexed, and you can search them at once.",
      )
    : notice("folder", "No pictures yet", [
        "Start the server with a folder of them: ",
        h("code", null, "cbir serve ~/Pictures"),
      ]);
}

function heading(trail) {
  if (!trail.length) return h("h1", null, "What are you looking for?");
  const above = [{ name: "All pictures" }, ...trail.slice(0, -1)];
  const crumbs = above.flatMap(({ key, name }) => [
    h("a", { href: link("", { folder: key }) }, name),
    icon("right"),
  ]);
  return h("nav.crumbs", { "aria-label": "Folders above" }, crumbs, h("h1", null, trail.at(-1).name));
}

function folderCards({ folders, total }, folder, offset) {
  const card = ({ key, name, images, cover }) =>
    h(
      "a.folder",
      { href: link("", { folder: key }), title: name },
      h("img", { loading: "lazy", alt: "", src: thumbnailUrl(cover) }),
      h("b", null, name),
      h("small", null, count(images, "picture")),
    );
  const next = offset + folders.length;
  const more = button("More folders", async () =>
    more.replaceWith(...folderCards(await api.peek("folders", { folder, offset: next }), folder, next)),
  );
  return [...folders.map(card), ...(next < total ? [more] : [])];
}
