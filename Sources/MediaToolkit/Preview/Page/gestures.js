/* exported Gestures */

const LONG_PRESS_MILLISECONDS = 400;
/** A finger that stays within this many pixels has not moved. */
const TOUCH_SLOP = 10;
const VELOCITY_WINDOW_MILLISECONDS = 100;

/**
 * @typedef {{x: number, y: number}} Point In pixels from the stage's top left corner.
 *
 * @typedef {object} GestureEvents Offsets are in stage widths, positive towards the next story.
 * @property {(direction: number) => void} tap
 * @property {(offset: number) => void} swipe
 * @property {(offset: number, velocity: number) => void} swipeEnd
 * @property {(finger: Point) => void} hold
 * @property {(finger: Point) => void} holdMove
 * @property {(isCancelled: boolean) => void} holdEnd
 *
 * @typedef {Point & {time: number}} Sample
 * @typedef {{id: number, kind: "tap" | "swipe" | "hold", start: Sample, trail: Sample[], timer: number}} Press
 */

/** @param {Event} event */
function isOnButton(event) {
  return event.target instanceof Element && event.target.closest("button") !== null;
}

/** Tells taps, swipes and long presses apart, for one pointer at a time. */
class Gestures {
  /** @param {HTMLElement} stage @param {GestureEvents} events */
  constructor(stage, events) {
    this.stage = stage;
    this.events = events;
    /** @type {Press | null} */
    this.press = null;
    stage.addEventListener("pointerdown", (event) => this.begin(event));
    stage.addEventListener("pointermove", (event) => this.move(event));
    stage.addEventListener("pointerup", (event) => this.end(event, false));
    stage.addEventListener("pointercancel", (event) => this.end(event, true));
    // A tap that closes the viewer must not go on to click the card that lay under it.
    stage.addEventListener("touchend", (event) => {
      if (event.cancelable && !isOnButton(event)) event.preventDefault();
    });
    stage.addEventListener("contextmenu", (event) => {
      if (this.press) event.preventDefault();
    });
  }

  /** @param {PointerEvent} event @returns {Sample} */
  sample(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top, time: event.timeStamp };
  }

  /** @param {PointerEvent} event */
  begin(event) {
    if (this.press || event.button !== 0 || isOnButton(event)) return;
    const start = this.sample(event);
    /** @type {Press} */
    const press = { id: event.pointerId, kind: "tap", start, trail: [start], timer: 0 };
    press.timer = window.setTimeout(() => {
      press.kind = "hold";
      this.events.hold(press.trail[press.trail.length - 1]);
    }, LONG_PRESS_MILLISECONDS);
    this.press = press;
    this.stage.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { press } = this;
    if (!press || press.id !== event.pointerId) return;
    const now = this.sample(event);
    press.trail = [...press.trail.filter(({ time }) => now.time - time < VELOCITY_WINDOW_MILLISECONDS), now];
    if (press.kind === "tap" && Math.hypot(now.x - press.start.x, now.y - press.start.y) > TOUCH_SLOP) {
      clearTimeout(press.timer);
      press.kind = "swipe";
    }
    if (press.kind === "swipe") this.events.swipe((press.start.x - now.x) / this.stage.clientWidth);
    if (press.kind === "hold") this.events.holdMove(now);
  }

  /** @param {PointerEvent} event @param {boolean} isCancelled */
  end(event, isCancelled) {
    const { press } = this;
    if (!press || press.id !== event.pointerId) return;
    this.forget();
    const now = this.sample(event);
    const width = this.stage.clientWidth;
    if (press.kind === "hold") {
      this.events.holdEnd(isCancelled);
    } else if (press.kind === "swipe") {
      const from = press.trail.find(({ time }) => now.time - time < VELOCITY_WINDOW_MILLISECONDS) || now;
      const velocity = (from.x - now.x) / width / (Math.max(1, now.time - from.time) / 1000);
      this.events.swipeEnd(isCancelled ? 0 : (press.start.x - now.x) / width, velocity);
    } else if (!isCancelled) {
      this.events.tap(now.x < width / 3 ? -1 : 1);
    }
  }

  /** Drops the press in progress, if any, without reporting it. */
  forget() {
    if (this.press) clearTimeout(this.press.timer);
    this.press = null;
  }
}
