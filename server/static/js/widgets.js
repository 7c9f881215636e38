// Small controls that several views use.

import { byId, fill, h, svg } from "./dom.js";

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": true }, svg("use", { href: `static/icons.svg#${name}` }));

/** A button with words. `kind` is its classes, as ".primary"; `key` is its shortcut. */
export function button(text, onclick, { kind = "", symbol, key } = {}) {
  const attributes = { type: "button", onclick, "aria-keyshortcuts": key };
  const hint = key && h("kbd", { "aria-hidden": true }, key);
  return h(`button${kind}`, attributes, symbol && icon(symbol), h("span", null, text), hint);
}

export function iconButton(symbol, label, onclick, { kind = ".quiet", key } = {}) {
  const title = key ? `${label} (${key})` : label;
  const attributes = { type: "button", onclick, title, "aria-label": label, "aria-keyshortcuts": key };
  return h(`button.round${kind}`, attributes, icon(symbol));
}

/** One choice among a few. `options` is {value: text}; `.update` changes the texts and the choice. */
export function segments(label, options, chosen, onchange) {
  const buttons = Object.keys(options).map((value) =>
    h("button", { type: "button", value, onclick: () => onchange(value) }),
  );
  const group = h("div.segments", { role: "group", "aria-label": label }, buttons);
  group.update = (value, texts = options) => {
    for (const each of buttons) {
      each.textContent = texts[each.value];
      each.setAttribute("aria-pressed", each.value === value);
    }
  };
  group.update(chosen);
  return group;
}

/** `options` is a list of [value, text]. */
export function select(label, options, chosen, onchange) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, items);
}

/** Change the words of a `button`. */
export const reword = (button, text) => (button.querySelector("span").textContent = text);

export const field = (label, control) => h("div.field", null, h("h3", null, label), control);

/** What to show, and what to do, when there is nothing else to show. */
export const notice = (symbol, title, advice, ...actions) =>
  h(
    "div.notice",
    null,
    icon(symbol),
    h("h2", null, title),
    h("p", null, advice),
    h("div.row", null, actions),
  );

export const spinner = (text) =>
  h("div.notice.loading", { role: "status" }, h("span.spinner"), h("p", null, text));

let toastTimer;

export function toast(message, { failed = false } = {}) {
  const box = byId("toast");
  box.classList.toggle("failed", failed);
  // Showing it anew puts it above a dialog that has opened since.
  box.hidePopover();
  fill(box, message).showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.hidePopover(), failed ? 12_000 : 3500);
}

/** Say what is going on while `work` runs. The model can take seconds to load. */
export async function whileBusy(text, work) {
  const note = h("div.busy", { role: "status", popover: "manual" }, h("span.spinner"), text);
  document.body.append(note);
  note.showPopover();
  try {
    return await work();
  } finally {
    note.remove();
  }
}
