/* exported clamp, Timeline, cueAt, snapDirection */
// The arithmetic of rewinding and swiping. Nothing here touches the DOM.

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/** Seconds between labelled marks, each with the number of parts that plain marks cut it into. */
const MARK_INTERVALS = [
  [1, 10], [2, 4], [5, 5], [10, 5], [15, 3], [30, 6], [60, 6], [120, 4], [300, 5], [600, 5], [900, 3], [1800, 6],
];
const LABEL_SPACING = 64;

/** A ruler `width` pixels wide that keeps `time` in its middle. */
class Timeline {
  /** @param {number} duration @param {number} time @param {number} width */
  constructor(duration, time, width) {
    this.duration = duration;
    this.width = width;
    this.time = clamp(time, 0, duration);
    /** Where the rewind began. */
    this.origin = this.time;
    /** From 0, where the whole clip is in view, to 1, the finest. */
    this.zoom = 0.5;
  }

  get secondsPerPixel() {
    const widest = Math.max(3 * this.duration, 4);
    const finest = clamp(this.duration / 4, 1, 30);
    return (widest * (finest / widest) ** this.zoom) / this.width;
  }

  /** @param {number} zoom */
  zoomTo(zoom) {
    this.zoom = clamp(zoom, 0, 1);
  }

  /**
   * Steps add up, so a change of zoom never moves the time.
   * @param {number} pixels Negative goes back.
   */
  moveBy(pixels) {
    this.time = clamp(this.time + pixels * this.secondsPerPixel, 0, this.duration);
  }

  /** @param {number} time */
  positionOf(time) {
    return this.width / 2 + (time - this.time) / this.secondsPerPixel;
  }

  /** @returns {{time: number, isLabelled: boolean}[]} The marks in view. */
  marks() {
    const least = LABEL_SPACING * this.secondsPerPixel;
    const [interval, parts] = MARK_INTERVALS.find(([seconds]) => seconds >= least) || [Math.ceil(least / 3600) * 3600, 4];
    const reach = (this.width / 2) * this.secondsPerPixel;
    const first = Math.ceil((Math.max(0, this.time - reach) * parts) / interval);
    const last = Math.floor((Math.min(this.duration, this.time + reach) * parts) / interval);
    return Array.from({ length: last - first + 1 }, (_, step) => ({
      time: ((first + step) * interval) / parts,
      isLabelled: (first + step) % parts === 0,
    }));
  }
}

/**
 * @param {Cue[]} cues In order, and at least one.
 * @param {number} time
 * @returns {Cue} The last cue that has started by `time`, or else the first.
 */
function cueAt(cues, time) {
  let low = 0;
  let high = cues.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (cues[middle][0] <= time) low = middle;
    else high = middle - 1;
  }
  return cues[low];
}

/**
 * @param {number} offset How far a swipe has gone towards the next story, in stage widths.
 * @param {number} velocity In stage widths a second.
 * @returns {number} 1 for the next story, -1 for the one before, 0 to stay.
 */
function snapDirection(offset, velocity) {
  const landing = offset + velocity * 0.2;
  return landing * Math.sign(offset) > 0.4 ? Math.sign(offset) : 0;
}
