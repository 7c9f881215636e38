// What the collection holds, and how indexing is going.

import { api } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { store } from "./store.js";
import { icon, iconButton } from "./widgets.js";
import { count, duration, number } from "./words.js";

export async function readStatus() {
  const status = await api.peek("status");
  store.set({ status, edition: `${status.generation} ${Boolean(status.indexing)}`, silence: null });
}

/** "CPU" or "GPU"; or undefined, if the status has in its place why the GPU cannot be used. */
export const deviceName = () => ({ cpu: "CPU", gpu: "GPU" })[store.status.device];

export async function followStatus() {
  store.on(["status", "silence"], showActivity);
  store.on(["status", "dismissed"], showWarnings);
  for (;;) {
    await new Promise((wake) => setTimeout(wake, store.status.indexing ? 1000 : 4000));
    if (!document.hidden) await readStatus().catch((error) => store.set({ silence: error.message }));
  }
}

function showActivity() {
  const { indexing, skipped, reads_text: readsText } = store.status;
  byId("words").placeholder = readsText ? "Describe what you want" : "Search captions and keywords";
  fill(byId("skipped"), icon("warning"), h("span", null, `${number(skipped ?? 0)} skipped`)).hidden =
    !skipped;
  byId("skipped").ariaLabel = byId("skipped").textContent;
  const content = store.silence
    ? h("p.row", null, icon("warning"), store.silence)
    : indexing && progress(indexing);
  fill(byId("activity"), content).hidden = !content;
}

/** Each goes when its cause does, or when it is dismissed. */
function showWarnings() {
  const { indexing_error: error, missing_folders: missing, device } = store.status;
  const cure =
    "Its pictures are still found, but only small. Plug its drive in, or forget it with cbir remove.";
  const warnings = [
    !deviceName() && device,
    store.status.missing_model,
    error && `Indexing stopped. ${error}`,
    ...missing.map((path) => `${path} is missing or empty. ${cure}`),
  ];
  const shown = warnings.filter((text) => text && !store.dismissed.includes(text));
  const dismiss = (text) =>
    iconButton("no", "Dismiss", () => store.set({ dismissed: [...store.dismissed, text] }));
  if (shown.join("") === byId("warnings").textContent) return;
  fill(
    byId("warnings"),
    shown.map((text) => h("div.row", null, icon("warning"), h("p", null, text), dismiss(text))),
  );
}

function progress({ stage, done, total, unit, rate, seconds_left: left }) {
  const { images } = store.status;
  const facts = [
    total ? `${number(done)} of ${number(total)} ${unit}`.trim() : done > 0 && number(done),
    rate > 0 && `${rate.toFixed(rate < 10 ? 1 : 0)} ${unit && `${unit} `}a second`,
    left > 0 && `${duration(left)} left`,
    !unit && rate > 0 && deviceName() && `on the ${deviceName()}`,
  ];
  return [
    h("b", null, stage),
    h("progress", { "aria-label": stage, max: total || null, value: total ? done : null }),
    h("small", null, facts.filter(Boolean).join(" · ")),
    images > 0 && h("small", null, `${count(images, "picture")} ready to search`),
  ];
}
