// A button that shows the folder in use, and changes it.

import { chooseFolder } from "../dialogs.js";
import { button, reword } from "../widgets.js";

/** A key is percent-encoded bytes. URLSearchParams decodes it even where they are not UTF-8. */
const nameOf = (key) => new URLSearchParams(`name=${key}`).get("name").split(/[\\/]/).pop();

export function folderButton(folder, onchange, none = "All folders") {
  async function choose() {
    const chosen = await chooseFolder(folder);
    if (chosen === undefined) return;
    await onchange(chosen);
    folder = chosen;
    reword(element, nameOf(folder) || none);
  }
  const element = button(nameOf(folder) || none, choose, { kind: ".wide", symbol: "folder" });
  return element;
}
