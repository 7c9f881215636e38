// What a mouse or fingers do to a picture: click a region, draw a box, move it or enlarge it.

import { clamp } from "./parts.js";

const SHORTEST_DRAG = 8;
const TOUCH_SCREEN = matchMedia("(any-pointer: coarse)");
const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
const middle = ([one, other]) => ({ x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 });

/**
 * A mouse draws, or with Shift or another button moves the picture. A finger draws only while `armed()`,
 * so that a swipe scrolls. `draw(box)` previews, `draw(null)` ends that, and `pick(part)` is the result.
 * `regionAt(event)` is what a click would pick.
 */
export function followGestures(zoom, { armed, draw, pick, regionAt }) {
  const { element } = zoom;
  const down = new Map();
  let gesture = null;

  function boxTo(event) {
    if (Math.min(Math.abs(event.x - gesture.x), Math.abs(event.y - gesture.y)) < SHORTEST_DRAG) return null;
    const [xs, ys] = [0, 1].map((i) =>
      [gesture.from[i], zoom.at(event)[i]].map((at) => +clamp(at, 0, 1).toFixed(5)),
    );
    const box = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    return box[0] < box[2] && box[1] < box[3] ? box : null;
  }

  function pinch(before, after) {
    zoom.by(distance(...after) / (distance(...before) || 1), zoom.at(middle(before)));
    zoom.pan(middle(after).x - middle(before).x, middle(after).y - middle(before).y);
  }

  function lift(event) {
    if (!down.delete(event.pointerId)) return;
    const box = event.type === "pointerup" && gesture.draws && boxTo(event);
    gesture.draws = false;
    draw(null);
    if (box) pick({ boxes: [box] });
  }

  element.addEventListener("pointerdown", (event) => {
    const { x, y, pointerType, button, shiftKey } = event;
    const scrolls = pointerType === "touch" || (pointerType === "pen" && TOUCH_SCREEN.matches);
    const draws = scrolls ? armed() : !button && !shiftKey;
    // A second finger makes a pinch of whatever the first began.
    gesture = down.size ? {} : { x, y, from: zoom.at(event), draws, region: regionAt(event) };
    down.set(event.pointerId, { x, y });
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    const [last, before] = [down.get(event.pointerId), [...down.values()]];
    if (!last) return;
    down.set(event.pointerId, { x: event.x, y: event.y });
    if (distance(event, gesture) >= SHORTEST_DRAG * 1.5) gesture.region = null;
    if (down.size > 1) pinch(before, [...down.values()]);
    else if (!gesture.draws) zoom.pan(event.x - last.x, event.y - last.y);
    else if (boxTo(event)) {
      gesture.region = null;
      draw(boxTo(event));
    }
  });
  element.addEventListener("pointerup", lift);
  element.addEventListener("pointercancel", lift);
  element.addEventListener("click", () => gesture?.region && pick(gesture.region));
  element.addEventListener("contextmenu", (event) => zoom.scale > 1 && event.preventDefault());
  element.addEventListener("wheel", (event) => {
    // In the side panel the wheel scrolls. A pinch on a touchpad comes as a wheel with Ctrl.
    if (element.closest(".side") && !event.ctrlKey) return;
    event.preventDefault();
    zoom.by(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 4 : 1), -150, 150) / 300), zoom.at(event));
  });
}
