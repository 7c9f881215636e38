// Choosing a file, a zip file or a folder of labels, and seeing what it would change before it is imported.

import { Problem, api } from "../api.js";
import { dialog } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { reload } from "../routes.js";
import { receiveFiles } from "../uploads.js";
import { button, field, select, toast } from "../widgets.js";
import { bytes, count, number } from "../words.js";
import { folderButton } from "./folder-button.js";

/**
 * @typedef {object} Upload The server keeps an import's files under its `id`.
 * @property {string} id
 * @property {number} max_bytes
 * @property {number} max_files
 *
 * @typedef {object} Options
 * @property {string} folder
 * @property {string | null} format
 * @property {string} encoding
 * @property {boolean | null} complete
 * @property {boolean} replace
 *
 * @typedef {object} Report An import changed this much, or would.
 * @property {string[]} labels
 * @property {number} boxes
 * @property {number} answers
 * @property {number} added
 * @property {number} changed
 * @property {number} withdrawn
 * @property {number} noes
 * @property {number} unchanged
 * @property {number} unlisted
 * @property {number} predictions
 * @property {string[]} ignored
 * @property {number} total_ignored
 */

const PIECE_BYTES = 32e6;
const PIECE_FILES = 500;
const NAMED = 12;
const FORMATS = Object.entries({
  "": "Recognise it",
  coco: "COCO",
  yolo: "YOLO",
  voc: "Pascal VOC",
  cvat: "CVAT",
  labelme: "LabelMe",
  labelstudio: "Label Studio",
  vott: "VoTT",
  createml: "Create ML",
  csv: "CSV",
  folders: "Class folders",
});
const COMPLETE = Object.entries({
  "": "As is usual for the format",
  true: "Is a no, even against my yes",
  false: "Stays unanswered",
});
/** Messages are worded for the command line, and these controls stand for its options. */
const CONTROLS = {
  root: "Pictures are in",
  format: "Format",
  encoding: "Encoding",
  partial: "Stays unanswered",
};

/** Show the dialog, and draw the page afresh if something is imported. */
export async function importLabels() {
  const open = new AbortController();
  /** @type {Options} */
  const options = { folder: "", format: null, encoding: "", complete: null, replace: false };
  /** @type {Upload | null} The set that has arrived whole. */
  let upload = null;
  /** Aborts when other files are chosen, or the dialog closes. */
  let chosen = new AbortController();
  let trials = 0;

  const name = h("p.import-name");
  const report = h("div.report.import-report", { role: "status", hidden: true });
  const confirm = h("button.primary", { type: "button", disabled: true }, "Import");
  /** @param {...unknown} lines */
  const say = (...lines) => {
    fill(report, lines).hidden = false;
    confirm.disabled = true;
  };
  /** @param {Error} error */
  const fail = (error) => {
    if (!(error instanceof Problem)) throw error;
    say(h("p", null, h("b", null, "Nothing was imported.")), h("p", null, reworded(error.message)));
  };

  /** @param {File[]} files */
  async function take(files) {
    chosen.abort();
    chosen = new AbortController();
    const signal = AbortSignal.any([chosen.signal, open.signal]);
    upload = null;
    trials++;
    name.textContent = titleOf(files);
    try {
      const sent = await send(files, signal, (share) =>
        say(h("p", null, "Uploading…"), h("progress", { value: share, "aria-label": "Uploaded" })),
      );
      if (signal.aborted) return;
      upload = sent;
      await tryOut();
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  }

  /** @param {Partial<Options>} [changes] */
  async function tryOut(changes) {
    Object.assign(options, changes);
    if (!upload) return;
    const trial = ++trials;
    say(h("p", null, "Reading…"));
    try {
      const found = await api.post(`labels/imports/${upload.id}`, null, { ...options, dry_run: true });
      if (trial !== trials) return;
      say(...sentences(found, options));
      confirm.disabled = !found.answers;
    } catch (error) {
      if (trial === trials) fail(error);
    }
  }

  confirm.addEventListener("click", async () => {
    say(h("p", null, "Importing…"));
    try {
      const done = await api.post(`labels/imports/${upload?.id}`, null, options);
      report.closest("dialog")?.close();
      toast(`Imported ${count(done.answers, "answer")}. Undo takes them all back.`);
      reload();
    } catch (error) {
      fail(error);
    }
  });

  receiveFiles("Drop a file or a zip file of labels", take, open.signal);
  await dialog("Import labels", () => [
    h(
      "p",
      null,
      "Choose a CSV, class folders, or what an annotation tool exported. You see what would change first.",
    ),
    h(
      "div.row.halves",
      null,
      button("File or zip", () => choose({ multiple: true }, take), { symbol: "plus" }),
      button("Folder", () => choose({ webkitdirectory: true }, take), { symbol: "folder" }),
    ),
    name,
    report,
    controls(tryOut),
    confirm,
  ]);
  open.abort();
}

/**
 * @param {object} attributes
 * @param {(files: File[]) => void} take
 */
function choose(attributes, take) {
  const input = h("input", { type: "file", ...attributes, onchange: () => take([...input.files]) });
  input.click();
}

/** @param {(changes: Partial<Options>) => void} change */
function controls(change) {
  const unlisted = "A label that a picture does not list";
  const replace = h("input", { type: "checkbox", onchange: () => change({ replace: replace.checked }) });
  const encoding = h("input", {
    "aria-label": CONTROLS.encoding,
    placeholder: "Such as cp1251",
    onchange: () => change({ encoding: encoding.value.trim() }),
  });
  const format = select(CONTROLS.format, FORMATS, "", (value) => change({ format: value || null }));
  return h(
    "details.import-options",
    null,
    h("summary", null, "Options"),
    field(
      CONTROLS.root,
      folderButton("", (folder) => change({ folder })),
    ),
    field(
      unlisted,
      select(unlisted, COMPLETE, "", (value) => change({ complete: value ? value === "true" : null })),
    ),
    h("div.row.halves", null, field(CONTROLS.format, format), field(CONTROLS.encoding, encoding)),
    h("label.row", null, replace, "Withdraw earlier answers that it does not list"),
  );
}

/** @param {File} file */
const pathOf = (file) => file.webkitRelativePath || file.name;

/** @param {File[]} files */
function titleOf(files) {
  const top = new Set(files.map((file) => pathOf(file).split("/")[0]));
  return [top.size === 1 && [...top][0], files.length !== 1 && count(files.length, "file")]
    .filter(Boolean)
    .join(", ");
}

/**
 * Upload files in requests of a bounded size. The server drops them when `signal` aborts.
 * @param {File[]} given
 * @param {AbortSignal} signal
 * @param {(share: number) => void} progress
 * @returns {Promise<Upload>}
 */
async function send(given, signal, progress) {
  const files = given.filter((file) => !/\/\./.test(pathOf(file)));
  const total = files.reduce((sum, file) => sum + file.size, 0);
  progress(0);
  // A dropped folder arrives as one file that cannot be read.
  for (const file of files.filter((each) => !each.webkitRelativePath))
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Problem(`${file.name} cannot be read. If it is a folder, press Folder to choose it.`);
      });
  /** @type {Upload} */
  const upload = await api.post("labels/imports");
  const drop = () => api.delete(`labels/imports/${upload.id}`).catch(() => {});
  if (signal.aborted) drop();
  signal.addEventListener("abort", drop);
  if (total > upload.max_bytes || files.length > upload.max_files)
    throw new Problem(
      `An upload may hold up to ${bytes(upload.max_bytes)} in ${count(upload.max_files, "file")}. ` +
        "Leave the pictures out, or give the folder to cbir labels import.",
    );
  let sent = 0;
  for (const { form, size } of forms(files)) {
    signal.throwIfAborted();
    progress(sent / (total || 1));
    await api.post(`labels/imports/${upload.id}/uploads`, null, form);
    sent += size;
  }
  return upload;
}

/**
 * Pack small files together, and cut large ones into pieces.
 * @param {File[]} files
 * @returns {Generator<{form: FormData, size: number}>}
 */
function* forms(files) {
  let [form, size, parts] = [new FormData(), 0, 0];
  for (const file of files) {
    for (let start = 0; start === 0 || start < file.size; start += PIECE_BYTES) {
      const piece = file.slice(start, start + PIECE_BYTES);
      form.append("files", piece, pathOf(file));
      size += piece.size;
      if (++parts < PIECE_FILES && size < PIECE_BYTES) continue;
      yield { form, size };
      [form, size, parts] = [new FormData(), 0, 0];
    }
  }
  if (parts) yield { form, size };
}

/** @param {string} message */
const reworded = (message) =>
  message
    .replace(" Nothing was imported.", "")
    .replace(/(?<= )--(root|format|encoding|partial)\b/g, (_, option) => `the option “${CONTROLS[option]}”`);

/**
 * @param {Report} found
 * @param {Options} options
 */
function sentences(found, options) {
  const { labels, ignored, total_ignored: leftOut } = found;
  const counts = {
    New: found.added,
    Changed: found.changed,
    Withdrawn: found.withdrawn,
    Known: found.unchanged,
  };
  const size = `${count(found.answers, "answer")} would change`;
  const lines = [
    h("b", null, found.answers ? size : "Nothing would change"),
    Object.entries(counts)
      .filter(([, many]) => many)
      .map(([kind, many]) => `${kind}: ${number(many)}.`)
      .join(" "),
    found.noes > 0 && `Of the new and changed, ${count(found.noes, "is a no", "are noes")}.`,
    `${count(found.boxes, "box", "boxes")} and ${count(labels.length, "label")}: ` +
      `${labels.slice(0, NAMED).join(", ")}${labels.length > NAMED ? "…" : "."}`,
    found.predictions > 0 && `Predictions, which are left out: ${number(found.predictions)}.`,
    found.unlisted > 0 &&
      !options.replace &&
      `Earlier answers that it does not list, which stay: ${number(found.unlisted)}.`,
  ];
  const notes = [
    ...ignored.map(reworded),
    leftOut > ignored.length && `And ${number(leftOut - ignored.length)} more.`,
  ];
  return [
    ...lines.filter(Boolean).map((line) => h("p", null, line)),
    leftOut > 0 &&
      h(
        "details",
        { open: leftOut <= 3 },
        h("summary", null, `Left out: ${number(leftOut)}`),
        h(
          "ul",
          { tabindex: 0 },
          notes.filter(Boolean).map((note) => h("li", null, note)),
        ),
      ),
  ];
}
