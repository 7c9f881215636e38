// A screen of one label's predictions, a crop for each box, to accept at once.
//
// `visit.screen` are its cards, and `visit.unticked` the boxes among them that are wrong.

import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { WHOLE, squareOf } from "../parts.js";
import { figure } from "../picture.js";
import { store } from "../store.js";
import { wholeButton } from "../toolbar.js";
import { button, icon, notice, reword } from "../widgets.js";
import { fileName, number } from "../words.js";
import { stepButtons, tell } from "./label-sheet.js";

const NARROW = matchMedia("(width <= 760px)");
const REMEMBERED = 20;

export async function crops({ query: { label, folder }, visit, signal, linkTo }) {
  const [columns, capacity] = NARROW.matches ? [3, 12] : [6, 24];
  const query = { folder, ask: false };

  /** Each box gets its own answer, since the rest of its picture was not shown. */
  function answersTo({ picture, boxes }) {
    const byVerdict = Object.groupBy(boxes, (box) => (visit.unticked.has(box) ? "no" : "yes"));
    return Object.entries(byVerdict).map(([verdict, boxes]) => ({ picture, label, verdict, boxes }));
  }

  /** A picture's boxes are never parted, as they make one answer. */
  async function load() {
    const { results } = await api.get("labels/predictions", { label, folder, n: capacity });
    const screen = [];
    let room = capacity;
    for (const card of results.filter((card) => card.score > 0 && !visit.verdictOf(card))) {
      if (screen.some(({ picture }) => picture === card.picture)) continue;
      if (card.boxes.length > room && screen.length) continue;
      room -= card.boxes.length;
      screen.push(card);
    }
    visit.set({ screen, unticked: new Set() });
  }

  /** Nothing can be pressed until the next screen is here, or it would be accepted unseen. */
  async function inTurn(work) {
    visit.set({ waiting: true });
    return work().finally(() => visit.set({ waiting: false }));
  }

  async function acceptScreen() {
    const { screen, unticked, accepted = [] } = visit;
    const answers = screen.flatMap(answersTo);
    await tell(visit, "batch", query, { answers });
    visit.set({ accepted: [...accepted.slice(-REMEMBERED), { screen, unticked }] });
    await load();
  }

  /** A screen that is undone comes back as it was left. */
  async function retraced(which, state) {
    const undone = ({ picture }) =>
      state.changed.some((each) => each.picture === picture && each.label === label);
    const again = which === "undo" && visit.accepted?.findLast(({ screen }) => screen.every(undone));
    await (again ? visit.set(again) : load());
  }

  function crop(card, box) {
    const part = { boxes: [box] };
    const onclick = () => {
      const unticked = new Set(visit.unticked);
      visit.set({ unticked: unticked.delete(box) ? unticked : unticked.add(box) });
    };
    const name = fileName(card);
    const attributes = {
      role: "checkbox",
      "aria-label": name,
      title: name,
      "data-picture": card.picture,
      onclick,
    };
    const picture = figure(card, part, store.whole ? WHOLE : squareOf(box, card));
    return Object.assign(h("button", attributes, picture, icon("yes"), icon("no")), { box });
  }

  function onkeydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    const all = [...sheet.querySelectorAll("button")];
    const from = all.indexOf(event.target);
    all[from < 0 ? 0 : from + by]?.focus();
  }

  const sheet = h("div.screen", { role: "group", "aria-label": "Predictions" });
  sheet.style.setProperty("--columns", columns);
  const accept = button("Accept", () => inTurn(acceptScreen), { kind: ".yes", symbol: "yes", key: "Y" });
  const more = h("a.button.primary", { href: linkTo({ only: label }) }, "Ask me about it");
  const none = notice("yes", "No more are predicted", "More answers may find others.", more);

  function draw() {
    fill(
      sheet,
      visit.screen.length ? visit.screen.map((card) => card.boxes.map((box) => crop(card, box))) : none,
    );
    drawTicks();
  }

  function drawTicks() {
    const all = [...sheet.querySelectorAll("button")];
    for (const each of all) each.setAttribute("aria-checked", !visit.unticked.has(each.box));
    const right = all.length - visit.unticked.size;
    reword(accept, `Accept ${number(right)} of ${number(all.length)}`);
    accept.hidden = !all.length;
    accept.disabled = sheet.inert = Boolean(visit.waiting);
  }

  if (!visit.screen) await load();
  visit.watch(["screen"], draw, signal);
  visit.on(["unticked", "waiting"], drawTicks, signal);
  store.on(["whole"], draw, signal);
  addEventListener("keydown", (event) => event.target.closest("dialog, input") || onkeydown(event), {
    signal,
  });
  const heading = h("h2", null, "Untick those that are not ", h("em", null, label));
  const steps = stepButtons(visit, query, signal, retraced, inTurn);
  return h(
    "section.asking",
    { "aria-label": "Crops" },
    h("header", null, wholeButton(signal), heading, steps),
    sheet,
    h("div.row.answers", null, accept),
    h("small", null, "Each box gets a yes or a no. That says nothing of the rest of its picture."),
  );
}
