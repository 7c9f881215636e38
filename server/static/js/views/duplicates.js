// The report on duplicates. Nothing here deletes.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { thumbnailUrl } from "../picture.js";
import { go, link } from "../routes.js";
import { openViewer } from "../viewer.js";
import { button, field, notice, spinner } from "../widgets.js";
import { bytes, count, date, fileName, number } from "../words.js";
import { folderButton } from "./folder-button.js";

const KINDS = {
  exact: "Exact copies",
  metadata: "Same pixels, other metadata",
  resized: "Resized or recompressed",
  edited: "Edited",
  pair: "RAW and JPEG",
  burst: "Bursts",
};
const WITHOUT_BEST = { exact: "Keep any one.", burst: "Each is an original." };
const UNKNOWN = "The files do not show which is the original.";

export async function duplicates({ query: { folder, against, kind }, visit, signal }) {
  const query = { folder, against, kind };
  const [totals, groups, foot] = [h("nav.totals", { "aria-label": "Kinds" }), h("div.groups"), h("div")];
  const ask = (more) => api.peek("duplicates", { ...query, wait: 1, ...more });

  function draw(report) {
    const all = { groups: report.totals.reduce((sum, each) => sum + each.groups, 0) };
    fill(totals, all.groups > 0 && [all, ...report.totals].map((each) => total(each, query)));
    groups.append(...report.groups.map((each) => group(each, visit)));
    const next = async () => draw(await ask({ fresh: false, offset: groups.children.length }));
    const nothing = notice("yes", "No duplicates", "No two of these files show the same picture.");
    fill(
      foot,
      report.more
        ? button("Show more", (event) => ((event.currentTarget.disabled = true), next()))
        : !all.groups && nothing,
    );
  }

  async function load() {
    let report = await ask();
    while (!report.ready && !signal.aborted) {
      const { done, total } = report;
      fill(
        foot,
        spinner(total ? `Compared ${number(done)} of ${count(total, "pair")}…` : "Looking for pairs…"),
      );
      report = await ask({ fresh: false });
    }
    draw(report);
  }
  fill(foot, spinner("Looking for pairs…"));
  load().catch((error) => fill(foot, notice("warning", "That did not work", error.message)));

  const chooser = (name, none) =>
    folderButton(
      query[name] ?? "",
      (key) => go("duplicates", { folder, against, [name]: key || undefined }),
      none,
    );
  const advice = "The best file is the original, or the nearest to it. This is only a report: nothing is deleted.";
  return {
    title: "Duplicates",
    content: h(
      "div.page.lists",
      null,
      h("header.intro", null, h("h1", null, "Duplicates"), h("p", null, advice)),
      h("div.sides", null, field("In", chooser("folder")), field("Against", chooser("against", "Itself"))),
      totals,
      groups,
      foot,
    ),
  };
}

const total = ({ kind, groups, spare }, query) =>
  h(
    "a",
    { href: link("duplicates", { ...query, kind }), "aria-current": kind === query.kind },
    h("b", null, KINDS[kind] ?? "All"),
    h("small", null, count(groups, "group"), kind && ` · ${bytes(spare)}`),
  );

function group({ kind, files, best, spare }, visit) {
  const copy = (card, index) =>
    h(
      "button.copy",
      { title: card.path, onclick: () => openViewer(visit, { cards: files }, index) },
      h("img", { loading: "lazy", alt: "", src: thumbnailUrl(card.picture) }),
      h("b", null, best !== null && index === 0 && h("mark", null, "Best"), fileName(card)),
      h("small", null, card.path.slice(0, -fileName(card).length - 1)),
      h("small", null, `${number(card.width)} × ${number(card.height)} · ${bytes(card.size)}`),
      h("small", null, card.taken ? date(card.taken) : "No date"),
      h("small", null, card.camera ?? "No camera"),
    );
  const advice =
    best === null
      ? `${WITHOUT_BEST[kind] ?? UNKNOWN} All but the first take ${bytes(spare)}.`
      : `All but the best take ${bytes(spare)}.`;
  const heading = h("h2", null, KINDS[kind], " ", h("small", null, advice));
  return h("section", null, heading, h("div.copies", null, files.map(copy)));
}
