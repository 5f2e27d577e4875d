/* exported Viewer */
/* global Cube, select, Gestures, Rewind, snapDirection */

/** The full-screen story viewer: turns gestures, keys and buttons into playback. */
class Viewer {
  /** @param {Cue[][]} cueLists @param {(story: Story) => void} closed */
  constructor(cueLists, closed) {
    this.cueLists = cueLists;
    this.closed = closed;
    this.dialog = select("#viewer", HTMLDialogElement);
    this.stage = select("#stage", HTMLElement);
    /** @type {Cube | null} */
    this.cube = null;
    /** @type {Rewind | null} */
    this.rewind = null;
    this.isPaused = false;
    this.isMuted = false;
    this.isHeld = false;

    this.gestures = new Gestures(this.stage, {
      tap: (direction) => (this.rewind ? this.endRewind(true) : this.step(direction)),
      swipe: (offset) => this.cube && !this.rewind && this.cube.drag(offset),
      swipeEnd: (offset, velocity) => this.cube && !this.rewind && this.cube.snapTo(snapDirection(offset, velocity)),
      hold: (finger) => this.beginRewind(finger),
      holdMove: (finger) => this.rewind && this.rewind.follow(finger),
      holdEnd: (isCancelled) => this.endRewind(!isCancelled),
    });
    const buttons = {
      "#pause": () => this.togglePause(),
      "#mute": () => this.toggleMute(),
      "#close": () => this.close(),
      "#previous": () => this.step(-1),
      "#next": () => this.step(1),
    };
    for (const [selector, action] of Object.entries(buttons)) {
      select(selector, HTMLElement).addEventListener("click", (event) => {
        // After a mouse click, Space should still pause and not press that button again.
        if (event.detail > 0) this.stage.focus();
        action();
      });
    }
    this.dialog.addEventListener("close", () => !this.dialog.open && this.close());
    document.addEventListener("keydown", (event) => this.handleKey(event));
    document.addEventListener("visibilitychange", () => this.update());
  }

  /** @param {Story[]} stories @param {number} index */
  open(stories, index) {
    if (this.cube) return;
    /** @type {Cube} */
    const cube = new Cube(stories, index, {
      finished: (player) => player === cube.current && this.step(1),
      refused: () => {
        // Browsers that refuse sound usually allow silence; failing that, wait for the play button.
        this.isPaused = this.isMuted;
        this.isMuted = true;
        this.update();
      },
    }, () => this.update());
    this.cube = cube;
    this.isPaused = false;
    this.dialog.showModal();
    this.update();

    let before = performance.now();
    const tick = () => {
      if (this.cube !== cube) return;
      const now = performance.now();
      // Frames stop in a hidden tab, and that time must not count.
      cube.tick(Math.min(0.25, (now - before) / 1000));
      before = now;
      requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  close() {
    const { cube } = this;
    if (!cube) return;
    this.cube = null;
    this.gestures.forget();
    this.endRewind(false);
    cube.destroy();
    this.dialog.close();
    this.closed(cube.current.story);
  }

  /** The one place that decides whether the story plays, and shows the state. */
  update() {
    const { cube } = this;
    if (!cube) return;
    const { current } = cube;
    current.setMuted(this.isMuted);
    current.setPlaying(!(this.isPaused || this.isHeld || cube.isTurning || document.hidden));
    this.dialog.classList.toggle("turning", cube.isTurning);
    this.dialog.classList.toggle("rewinding", this.rewind !== null);
    select("#pause", HTMLElement).setAttribute("aria-pressed", String(this.isPaused));
    select("#mute", HTMLElement).setAttribute("aria-pressed", String(this.isMuted));
    select("#previous", HTMLElement).setAttribute("aria-disabled", String(!cube.hasNeighbour(-1)));
    const announcement = select("#announcement", HTMLElement);
    const text = `${current.story.name}, ${current.index + 1} of ${cube.stories.length}`;
    if (announcement.textContent !== text) announcement.textContent = text;
  }

  /**
   * Before the first story is its own start; after the last is the overview.
   * @param {number} direction
   */
  step(direction) {
    const { cube } = this;
    if (!cube) return;
    this.endRewind(false);
    cube.finishSnap();
    this.isPaused = false;
    if (cube.hasNeighbour(direction)) cube.snapTo(direction);
    else if (direction > 0) this.close();
    else cube.current.seek(0);
    this.update();
  }

  togglePause() {
    this.isPaused = !this.isPaused;
    this.update();
  }

  toggleMute() {
    this.isMuted = !this.isMuted;
    this.update();
  }

  /**
   * A story with nothing to rewind is only held still.
   * @param {Point | null} finger
   */
  beginRewind(finger) {
    const { cube } = this;
    if (!cube) return;
    this.endRewind(false);
    cube.finishSnap();
    if (cube.current.duration > 0) this.rewind = new Rewind(cube.current, this.cueLists, finger);
    this.isHeld = finger !== null || this.rewind !== null;
    this.update();
  }

  /** @param {boolean} shouldSeek */
  endRewind(shouldSeek) {
    const { cube, rewind } = this;
    this.rewind = null;
    this.isHeld = false;
    if (rewind) {
      rewind.close();
      this.stage.focus();
      if (cube && shouldSeek) {
        if (rewind.timeline.time !== rewind.timeline.origin) cube.current.seek(rewind.timeline.time);
        this.isPaused = false;
      }
    }
    this.update();
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    if (!this.cube || event.altKey || event.ctrlKey || event.metaKey) return;
    const key = event.key.toLowerCase();
    if (event.target instanceof HTMLButtonElement && (key === " " || key === "enter")) return;
    const action = this.keyActions().get(key);
    if (!action) return;
    event.preventDefault();
    // Keys wait while a finger is down, except for the way out.
    if (this.gestures.press && key !== "escape") return;
    if (!event.repeat || key.startsWith("arrow")) action();
  }

  /** @returns {Map<string, () => void>} */
  keyActions() {
    const { rewind } = this;
    if (!rewind) {
      return new Map([
        ["arrowleft", () => this.step(-1)],
        ["arrowright", () => this.step(1)],
        [" ", () => this.togglePause()],
        ["m", () => this.toggleMute()],
        ["r", () => this.beginRewind(null)],
        ["escape", () => this.close()],
      ]);
    }
    return new Map([
      ["arrowleft", () => rewind.nudge(-1, 0)],
      ["arrowright", () => rewind.nudge(1, 0)],
      ["arrowup", () => rewind.nudge(0, 1)],
      ["arrowdown", () => rewind.nudge(0, -1)],
      ["enter", () => this.endRewind(true)],
      [" ", () => this.endRewind(true)],
      ["r", () => this.endRewind(true)],
      ["escape", () => this.endRewind(false)],
    ]);
  }
}
