// These scripts run here without a DOM, which also shows that they need none.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { it } = require("node:test");
const vm = require("node:vm");

const folder = path.join(__dirname, "../../Sources/MediaToolkit/Preview/Page");
const sources = ["model.js", "timeline.js"].map((name) => fs.readFileSync(path.join(folder, name), "utf8"));
const { Timeline, cueAt, formatBytes, formatClock, snapDirection } = vm.runInNewContext(
  `${sources.join("\n")}; ({ Timeline, cueAt, formatBytes, formatClock, snapDirection })`,
);

let seed = 7;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

it("times and sizes are written for people", () => {
  assert.deepEqual([0, 59.99, 61, 3600, 36610].map(formatClock), ["00:00", "00:59", "01:01", "1:00:00", "10:10:10"]);
  assert.deepEqual([999, 1000, 999600, 9960000].map(formatBytes), ["999 B", "1.0 kB", "1.0 MB", "10 MB"]);
});

it("the timeline stays in the clip and readable, at any length and zoom", () => {
  for (let round = 0; round < 2000; round += 1) {
    const duration = 10 ** (random() * 7 - 2);
    const timeline = new Timeline(duration, random() * duration, 300 + random() * 700);
    timeline.zoomTo(random() * 3 - 1);
    timeline.moveBy(random() * 1000 - 500);
    assert.ok(timeline.time >= 0 && timeline.time <= duration && timeline.zoom >= 0 && timeline.zoom <= 1);
    assert.equal(timeline.positionOf(timeline.time), timeline.width / 2);
    const marks = timeline.marks();
    assert.ok(marks.length > 0 && marks.length < timeline.width / 6, `${marks.length} marks`);
    assert.ok(marks.every(({ time }) => time >= 0 && time <= duration));
    const labels = marks.filter((mark) => mark.isLabelled).map(({ time }) => timeline.positionOf(time));
    assert.ok(labels.every((position, index) => index === 0 || position - labels[index - 1] > 63.9));
  }
});

it("zooming in slows the drag and leaves the time alone", () => {
  const timeline = new Timeline(100, 50, 300);
  timeline.zoomTo(0);
  timeline.moveBy(-10);
  assert.equal(timeline.time, 40);
  timeline.zoomTo(1);
  timeline.moveBy(-12);
  assert.deepEqual([timeline.time, timeline.origin], [39, 50]);
});

it("a cue lasts from its own start to the next one's", () => {
  const cues = [[0], [2], [4], [6], [8]];
  assert.deepEqual([-1, 0, 1.999, 2, 7, 8, 99].map((time) => cueAt(cues, time)[0]), [0, 0, 0, 2, 6, 8, 8]);
});

it("a swipe turns when it is long or quick, unless it is flicked back", () => {
  const swipes = [[0.6, 0], [-0.6, 0], [0.2, 0], [0.1, 3], [0.6, -3], [0.1, -9], [0, 9]];
  assert.deepEqual(swipes.map(([offset, velocity]) => snapDirection(offset, velocity)), [1, -1, 0, 1, 0, 0, 0]);
});
