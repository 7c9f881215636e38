// One picture, large, with its parts to point at.

import { fill, h } from "./dom.js";
import { extras } from "./extras.js";
import { figure } from "./picture.js";
import { Pointer } from "./pointer.js";
import { enterLayer } from "./routes.js";
import { searchFor } from "./starting.js";
import { button, iconButton } from "./widgets.js";
import { NONE, count, fileName, number } from "./words.js";

/**
 * Step through `list.cards` from `index`; a list with `more` has `loadMore()`. What is said of them is in `visit`.
 * `onmark` and `actions` are as Grid takes them, and `onclose` gets the last index. A view may bring its own
 * `visit.panel(card, {advance, turnTo}, signal)`, which gives {pointer, controls}.
 */
export function openViewer(visit, list, index, { onmark, actions = () => [], onclose } = {}) {
  const open = new AbortController();
  const box = h("dialog.viewer", { "aria-label": "Picture", tabindex: -1 });
  let [shown, onPicture] = [];

  const leave = enterLayer(() => {
    open.abort();
    onPicture.abort();
    box.close();
    box.remove();
    onclose?.(index);
  }, open.signal);

  async function step(by) {
    const from = index;
    if (from + by >= list.cards.length) await list.loadMore?.();
    if (index !== from || !list.cards[from + by] || open.signal.aborted) return;
    index += by;
    show();
  }

  function turnTo(picture) {
    const place = list.cards.findIndex((card) => card.picture === picture);
    if (place < 0 || list.cards[index].picture === picture || open.signal.aborted) return;
    index = place;
    show();
  }

  function show() {
    const card = list.cards[index];
    onPicture?.abort();
    const { signal } = (onPicture = new AbortController());
    const previous = iconButton("left", "Previous picture", () => step(-1), {
      kind: ".previous",
      key: "ArrowLeft",
    });
    const next = iconButton("right", "Next picture", () => step(1), { kind: ".next", key: "ArrowRight" });
    previous.disabled = index <= 0;
    next.disabled = index === list.cards.length - 1 && !list.more;
    const head = h("header", null, h("h2", null, fileName(card)), iconButton("no", "Close", leave));
    const advance = () => (next.disabled ? leave() : step(1));
    shown =
      visit.panel?.(card, { advance, turnTo }, signal) ??
      (onmark ? marking(visit, card, onmark, advance) : starting(card));
    const further = actions(card).map(({ symbol, label, key, run }) =>
      button(label, () => (leave(), run()), { symbol, key }),
    );
    const { pointer, controls } = shown;
    const stage = h("div.stage", null, pointer.element, previous, next);
    const added = extras.viewer.flatMap((add) => add({ card, stage, details: pointer.details, signal }));
    fill(
      box,
      stage,
      h("aside", null, head, added, controls, further, facts(card, visit.line, pointer.details)),
    );
    box.focus();
  }

  box.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return shown.pointer.panBy(event);
    event.preventDefault();
    leave();
  });
  // A phone's own Back gesture closes a dialog directly.
  box.addEventListener("close", leave, { signal: open.signal });
  visit.on(["marks", "pending"], () => shown.update?.(), open.signal);
  document.body.append(box);
  box.showModal();
  show();
}

function starting(card) {
  const pointer = new Pointer(card, { onpick: (part) => searchFor([{ card, part }]) });
  const advice = h("p.advice", null, "Click the part you mean, or draw a box around it, to find more of it.");
  const whole = button("More like the whole picture", () => searchFor([{ card }]), {
    kind: ".primary",
    symbol: "search",
    key: "M",
  });
  return { pointer, controls: [advice, whole] };
}

function marking(visit, card, onmark, advance) {
  const pointer = new Pointer(card, {
    part: visit.partOf(card),
    onpick: (part) => onmark([{ card, part }], "yes"),
  });
  const say = (verdict, ofBoxes) => onmark([{ card, part: pointer.seen, ofBoxes }], verdict);
  const change = (verdict) =>
    verdict !== (visit.verdictOf(card) || "clear") && say(verdict, visit.asksOfBoxes(card));
  const verdictButton = (verdict, text) => {
    const onclick = () => {
      change(verdict);
      advance();
    };
    return Object.assign(button(text, onclick, { kind: `.${verdict}`, symbol: verdict, key: text[0] }), {
      value: verdict,
    });
  };
  const buttons = [verdictButton("no", "No"), verdictButton("yes", "Yes")];
  const none = button(NONE, () => (say("no", false), advance()), { symbol: "no", key: "0" });
  const clear = button("Clear the mark", () => change("clear"), { symbol: "undo", key: "C" });
  const advice = h("p.advice", { role: "status" });
  function update() {
    const [verdict, part] = [visit.verdictOf(card), visit.partOf(card)];
    for (const each of buttons) each.setAttribute("aria-pressed", each.value === verdict);
    clear.setAttribute("aria-disabled", !verdict);
    pointer.show(part);
    const meaning = visit.asksOfBoxes(card)
      ? "Yes and No are about what is outlined."
      : "Yes confirms what is outlined, and No says that the picture has none.";
    advice.textContent =
      verdict === "yes" && part.boxes?.length
        ? "Marked yes, for the outlined part."
        : `${meaning} For another part, click it or draw a box around it.`;
  }
  update();
  const like = button("More like this", () => searchFor([{ card, part: pointer.part }]), {
    symbol: "search",
    key: "M",
  });
  return { pointer, update, controls: [h("div.row.halves", null, buttons), none, advice, clear, like] };
}

function facts(card, line, details) {
  const list = h("dl.facts");
  const fact = (name, values) =>
    values.length > 0 && [h("dt", null, name), ...values.map((value) => h("dd", null, value))];
  const version = (near) => h("span.version", null, figure(near), `${near.path} (${size(near)})`);
  details.then(({ paths, near }) => {
    const others = paths.filter((path) => path !== card.path);
    fill(
      list,
      card.path
        ? fact("File", [card.path])
        : card.last_path && fact("This file is gone or has changed", [card.last_path]),
      fact("Size", [size(card)]),
      card.score != null &&
        fact("Score", [`${card.score.toFixed(2)}${card.score > (line ?? 0) ? ", a match" : ""}`]),
      fact(count(others.length, "exact copy", "exact copies"), others),
      fact(count(near.length, "near duplicate"), near.map(version)),
    );
  });
  return list;
}

const size = ({ width, height }) => `${number(width)} × ${number(height)}`;
