// Questions that need an answer before anything else happens.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { button, icon, iconButton } from "./widgets.js";
import { number } from "./words.js";

/** Show a dialog. Resolves to what `build`'s callback is given, or to undefined if it is dismissed. */
export function dialog(title, build) {
  return new Promise((resolve) => {
    const box = h("dialog.sheet", { "aria-label": title, closedby: "any" });
    const finish = (value) => {
      resolve(value);
      box.close();
    };
    box.addEventListener("close", () => {
      resolve();
      box.remove();
    });
    const head = h(
      "header",
      null,
      h("h2", null, title),
      iconButton("no", "Close", () => finish()),
    );
    document.body.append(fill(box, head, build(finish)));
    box.showModal();
  });
}

/** `more` are further controls; `field` overrides the input's attributes. */
export const askText = (title, advice, value, action, { more, field } = {}) =>
  dialog(title, (finish) => {
    const input = h("input", {
      "aria-label": "Name",
      value,
      maxlength: 200,
      required: true,
      autofocus: true,
      ...field,
    });
    const onsubmit = (event) => {
      event.preventDefault();
      finish(input.value);
    };
    input.addEventListener("focus", () => input.select());
    return h("form", { onsubmit }, h("p", null, advice), input, more, h("button.primary", null, action));
  });

export const confirmDelete = (title, advice) =>
  dialog(title, (finish) => [
    h("p", null, advice),
    h(
      "div.row.end",
      null,
      button("Cancel", () => finish()),
      button("Delete", () => finish(true), { kind: ".danger" }),
    ),
  ]);

/** `choices` is a list of [title, description, target]: an address to download, or a function to call. */
export const offerExports = (title, advice, choices) =>
  dialog(title, (finish) => [
    h("p", null, advice),
    ...choices.map(([name, description, target]) => {
      const words = [h("b", null, name), h("small", null, description)];
      return typeof target === "string"
        ? h("a.choice", { href: target, download: "", onclick: () => finish() }, icon("download"), words)
        : h("button.choice", { onclick: () => (finish(), target()) }, icon("folder"), words);
    }),
  ]);

/** Resolves to the name of a label, new or not. */
export async function askLabel(title, advice, suggestion, action, more) {
  const { names } = await api.get("labels/names");
  const known = h(
    "datalist",
    { id: "label-names" },
    names.map((value) => h("option", { value })),
  );
  return askText(title, advice, suggestion, action, { field: { list: known.id }, more: [known, more] });
}

/** Resolves to a folder's key; "" is the whole collection. */
export const chooseFolder = (start) =>
  dialog("Choose a folder", (finish) => {
    const body = h("div.folder-picker");
    const row = ({ key, name, images }) =>
      h(
        "button.choice",
        { onclick: () => show(key) },
        icon("folder"),
        h("b", null, name),
        h("small", null, number(images)),
      );

    async function show(folder, offset = 0) {
      const { trail, folders, total } = await api.get("folders", { folder, offset });
      const crumbs = [{ key: "", name: "All folders" }, ...trail];
      const choose = button(folder ? "Use this folder" : "Use all folders", () => finish(folder), {
        kind: ".primary",
      });
      const next = offset + folders.length;
      fill(
        body,
        h(
          "div.row.wrap",
          null,
          crumbs.map(({ key, name }) => button(name, () => show(key), { kind: ".quiet" })),
        ),
        h(
          "div.choices",
          null,
          folders.map(row),
          next < total && button("Next folders", () => show(folder, next)),
        ),
        choose,
      );
      choose.focus();
    }
    show(start).catch(() => show(""));
    return body;
  });
