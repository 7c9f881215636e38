// Keys and clicks. A key presses the nearest control that declares it in `aria-keyshortcuts`.

import { dialog } from "./dialogs.js";
import { h } from "./dom.js";

const SHORTCUTS = [
  ["← ↑ → ↓", "Move between pictures"],
  ["Enter", "Open the picture; there, Tab steps through its parts"],
  ["Y  N  C", "Yes, no, clear the mark"],
  ["0", "None in this picture; N refuses only a box that is asked about"],
  ["S", "Skip a question"],
  ["Q", "Go to the questions"],
  ["U  Shift+U", "Undo, redo (also Ctrl+Z, Ctrl+Shift+Z)"],
  ["R", "Update the results"],
  ["L", "End the matches at this picture"],
  ["W", "See whole pictures, or close-ups again"],
  ["+  -", "Zoom; Shift and an arrow, or Shift and a drag, moves the picture"],
  ["M", "More like this"],
  ["X  A", "Select; select all. Shift and a click or an arrow selects a run"],
  ["G", "Search with those selected"],
  ["B", "Add a box; on a box, arrows move it, Shift and arrows resize it, Delete removes it"],
  ["E  K", "Edit all of a picture's labels; confirm its boxes, and that there are no others"],
  ["P", "Play a video from this frame"],
  ["/", "Search by words"],
  ["Esc", "Close, or clear the selection"],
];
const ALIASES = { Backspace: "C", Delete: "C", "=": "+" };
const WITH_CONTROL = { Z: "U", Y: "Shift+U", A: "A" };
const DOUBLE_TAP = { milliseconds: 350, pixels: 30 };

export const showShortcuts = () =>
  dialog("Keyboard shortcuts", () =>
    h(
      "dl.shortcuts",
      null,
      SHORTCUTS.flatMap(([keys, what]) => [h("dt", null, h("kbd", null, keys)), h("dd", null, what)]),
    ),
  );

export const isTyping = (element) => element.matches("input, select, textarea");

function keyOf({ key, altKey, ctrlKey, metaKey, shiftKey }) {
  if (altKey) return null;
  const pressed = key.length === 1 ? key.toUpperCase() : key;
  const meant = ctrlKey || metaKey ? WITH_CONTROL[pressed] : (ALIASES[pressed] ?? pressed);
  return shiftKey && meant === "U" ? "Shift+U" : meant;
}

function controlFor(key) {
  const scope = [...document.querySelectorAll("dialog[open]")].pop() ?? document;
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]:not(:disabled, [hidden], [hidden] *)`;
  // A picture's own keys work only while it has the focus: a key must never mark one unseen.
  const own = document.activeElement.closest(".tile")?.querySelector(selector);
  return (
    scope.querySelector(`.selection ${selector}`) ?? own ?? scope.querySelector(`${selector}:not(.tile *)`)
  );
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    if (isTyping(event.target) || event.defaultPrevented) return;
    const key = keyOf(event);
    const control = key && controlFor(key);
    if (!control) return;
    event.preventDefault();
    if (isTyping(control)) control.focus();
    else if (!event.repeat || key.startsWith("Arrow")) control.click();
  });
}

/** The second half of a double click would undo a mark, or answer for a picture that has only just appeared. */
export function ignoreDoubleClicks() {
  let last = { timeStamp: -Infinity };
  const onclick = (event) => {
    // Not every phone counts taps.
    const { timeStamp, x, y } = event;
    const soon = timeStamp - last.timeStamp < DOUBLE_TAP.milliseconds;
    const tappedAgain =
      event.pointerType === "touch" && soon && Math.hypot(x - last.x, y - last.y) < DOUBLE_TAP.pixels;
    if (!(event.detail > 1 || tappedAgain)) last = { timeStamp, x, y };
    else if (event.target.closest(".tile, .lens, .yes, .no, .skip")) event.stopPropagation();
  };
  addEventListener("click", onclick, { capture: true });
}
