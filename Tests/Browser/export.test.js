const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pageTest } = require("./session");
const { mediatool } = require("./site");

/** Runs in the page: plays a clip to its end, and notes the time and the stamp of each frame that is shown. */
function playThrough(source) {
  const video = document.body.appendChild(Object.assign(document.createElement("video"), { muted: true, src: source }));
  Object.assign(video.style, { position: "fixed", top: 0 });
  const canvas = new OffscreenCanvas(256, 144).getContext("2d");
  const seen = [];
  const note = () => {
    // A frame's pixels and its time must be taken in one step, or a busy machine pairs them wrongly.
    const frame = new window.VideoFrame(video);
    canvas.drawImage(frame, 0, 0);
    const bits = Array.from({ length: 12 }, (_, bit) => (canvas.getImageData(18 + 20 * bit, 8, 1, 1).data[1] > 128) << bit);
    seen.push([frame.timestamp / 1e6, bits.reduce((sum, bit) => sum + bit)]);
    frame.close();
    video.requestVideoFrameCallback(note);
  };
  video.requestVideoFrameCallback(note);
  video.playbackRate = 0.5;
  return new Promise((resolve, reject) => {
    video.onerror = () => reject(new Error(video.error.message));
    video.onended = () => resolve({ seen, duration: video.duration });
    video.play();
  });
}

pageTest("a smart cut plays through both joins with the right frames", async (open, site) => {
  const [clip, cut] = [path.join(__dirname, "../../TestMedia/numbered.mp4"), `${site}-cut.mp4`];
  const reply = mediatool(0, "export", clip, "--start", "0.4", "--end", "2.6", "--smart-cut", "-o", cut, "--json");
  assert.equal(JSON.parse(reply).video, "smartCut");
  const page = await open(site);
  const { seen, duration } = await page.run(playThrough, `data:video/mp4;base64,${fs.readFileSync(cut, "base64")}`);
  assert.ok(Math.abs(duration - 2.2) < 0.03, `lasts ${duration}`);
  assert.deepEqual(seen.map(([, stamp]) => stamp), seen.map(([time]) => 12 + Math.round(time * 30)));
  assert.deepEqual([...new Set(seen.map(([, stamp]) => Math.floor(stamp / 30)))], [0, 1, 2]);
});
