// Files that come from a person: chosen, dropped or pasted.

import { Problem } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { store } from "./store.js";
import { icon, whileBusy } from "./widgets.js";

let receiver = null;

/** Until `signal` aborts, dropped and pasted files go to `take`, and a drag shows `text`. */
export function receiveFiles(text, take, signal) {
  const before = receiver;
  receiver = { text, take };
  signal?.addEventListener("abort", () => (receiver = before));
}

export function chooseFiles(take) {
  // No `accept`: browsers would hide RAW and HEIC files that the server reads.
  const input = h("input", {
    type: "file",
    multiple: true,
    onchange: () => input.files.length && take([...input.files]),
  });
  input.click();
}

function formOf(file) {
  const most = store.status.max_upload;
  if (file.size > most) throw new Problem(`It is larger than ${most / 1e6} MB. Save a smaller copy.`);
  const form = new FormData();
  form.append("image", file, "upload");
  return form;
}

/** Give `send` a form for each file. One that fails does not stop the others, and is named at the end. */
export function sendFiles(files, send) {
  return whileBusy(files.length > 1 ? "Looking at your pictures…" : "Looking at your picture…", async () => {
    const failures = [];
    for (const file of files) {
      try {
        await send(formOf(file));
      } catch (error) {
        failures.push(`${file.name}: ${error.message}`);
      }
    }
    if (failures.length) throw new Problem(failures.join("\n"));
  });
}

export function listenForFiles() {
  const veil = byId("drop");
  const take = (event, transfer) => {
    veil.hidden = true;
    if (!transfer.files.length) return;
    event.preventDefault();
    receiver.take([...transfer.files]);
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (veil.hidden) fill(veil, icon("image"), h("p", null, receiver.text)).hidden = false;
  });
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("paste", (event) => take(event, event.clipboardData));
}
