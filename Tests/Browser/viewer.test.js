const assert = require("node:assert/strict");
const { DESKTOP, PHONE, until } = require("./chromium");
const { openStory, pageTest, untilPlaying } = require("./session");
const { MARKUP_NAME, deriveSite, readManifest, readScreen, serve } = require("./site");

const players = (page) => page.run(() => window.watch.alive().length);
const untilFaces = (page, names) => until(async () => String(await page.texts(".face .name")) === String(names), names);
const untilClosed = (page) => page.until(() => !document.querySelector("#viewer").open);

pageTest("the placeholder is on screen before the video, which then fades in", async (open, site) => {
  const host = await serve(site, [readManifest(site).items[1].video]);
  try {
    const page = await open(host.url);
    await openStory(page, 1);
    await page.until(() => document.querySelectorAll(".frame .placeholder img").length === 1);
    await page.run(() => document.querySelector(".frame .placeholder img").decode());
    assert.ok((await readScreen(page, ".frame")).isRed);
    assert.equal(await page.run(() => getComputedStyle(document.querySelector("video")).opacity), "0");
    host.release();
    await untilPlaying(page, "b.mp4");
    await page.until(() => getComputedStyle(document.querySelector("video")).opacity === "1");
  } finally {
    host.stop();
  }
});

pageTest("the next story starts by itself, and the bars show the position", async (open, site) => {
  const page = await open(site);
  await openStory(page, 0);
  await untilPlaying(page, "b.mp4");
  await page.until(() => {
    const bars = [...document.querySelectorAll(".segments i")].map(({ style }) => +style.getPropertyValue("--progress"));
    return bars.length === 5 && bars[0] === 1 && bars[1] > 0 && bars[1] < 1 && bars[2] === 0;
  });
});

for (const [device, screen] of [["a finger", PHONE], ["the mouse", DESKTOP]]) {
  pageTest(`taps and swipes with ${device} never need more than two players`, async (open, site) => {
    const page = await open(site, { screen });
    await openStory(page, 1);
    await untilPlaying(page, "b.mp4");
    const stage = await page.box("#stage");
    const at = (fraction) => stage.x + fraction * stage.width;
    await page.tap(at(0.9), 400);
    await untilPlaying(page, "c.mp4");

    await page.dragFrom(at(0.5), 400, at(0.3));
    await untilFaces(page, ["c.mp4", MARKUP_NAME]);
    await page.until(() => window.watch.alive().every((video) => video.paused && video.readyState >= 2));
    await page.move(at(0.99), 400);
    await untilFaces(page, ["c.mp4", "b.mp4"]);
    await page.up();
    await untilPlaying(page, "b.mp4");
    assert.equal(await players(page), 1);

    await page.dragFrom(at(0.5), 400, at(0.4));
    await untilFaces(page, ["b.mp4", "c.mp4"]);
    await page.run(() => new Promise((resolve) => setTimeout(resolve, 150)));
    await page.up();
    await untilPlaying(page, "b.mp4");

    for (const side of [0.9, 0.9, 0.9, 0.1]) await page.tap(at(side), 400);
    await untilPlaying(page, MARKUP_NAME);
    assert.deepEqual([await players(page), await page.run(() => window.watch.most)], [1, 2]);
    await page.click("#close");
    await untilClosed(page);
    assert.equal(await players(page), 0);
  });
}

pageTest("a swipe turns a cube, or slides flat under reduced motion", async (open, site) => {
  for (const reducedMotion of [false, true]) {
    const page = await open(site, { reducedMotion });
    await openStory(page, 1);
    await untilPlaying(page, "b.mp4");
    await page.dragFrom(300, 400, 150);
    await untilFaces(page, ["b.mp4", "c.mp4"]);
    const isFlat = await page.run(() => new DOMMatrix(getComputedStyle(document.querySelector(".face")).transform).is2D);
    assert.equal(isFlat, reducedMotion);
  }
});

pageTest("the next three posters are preloaded, and no other video", async (open, site) => {
  const { items } = readManifest(site);
  // The cards' lazy images never load here, so every request for a poster is the viewer's.
  const setUp = () => Object.defineProperty(HTMLImageElement.prototype, "src", {
    set(url) {
      if (this.loading !== "lazy") this.setAttribute("src", url);
    },
  });
  const page = await open(site, { setUp });
  await openStory(page, 1);
  await untilPlaying(page, "b.mp4");
  const wasRequested = (file) => page.requests.some((url) => decodeURIComponent(url).endsWith(`/${file}`));
  await until(() => items.slice(2, 5).every((item) => wasRequested(item.poster)));
  assert.deepEqual(items.slice(0, 5).map((item) => wasRequested(item.video)), [false, true, false, false, false]);
  assert.ok(!wasRequested(items[0].poster));
});

pageTest("everything works by keyboard, and playing what already plays does nothing", async (open, site) => {
  const page = await open(site, { screen: DESKTOP });
  await page.press("Tab", "Tab", "Tab", "Tab", "Enter");
  await untilPlaying(page, "b.mp4");
  await page.press("m", "m", " ", "m", " ");
  assert.deepEqual(await page.run(() => window.watch.calls), ["play", "pause", "play"]);
  assert.ok(await page.run(() => document.querySelector("video").muted));
  await page.press("ArrowRight", "ArrowRight", "ArrowLeft");
  await untilPlaying(page, "c.mp4");
  await page.press("Escape");
  await untilClosed(page);
  assert.equal(await page.run(() => document.activeElement.querySelector(".name").textContent), "c.mp4");
});

pageTest("Space still pauses after a click on the next button", async (open, site) => {
  const page = await open(site, { screen: DESKTOP });
  await openStory(page, 1);
  await page.click("#next");
  await untilPlaying(page, "c.mp4");
  await page.press(" ");
  assert.deepEqual(await page.texts(".face .name"), ["c.mp4"]);
  assert.ok(await page.run(() => document.querySelector("video").paused));
});

pageTest("a clip that cannot be loaded says so and can be skipped", async (open, site) => {
  const page = await open(deriveSite(site, (items) => [{ ...items[0], video: "gone.mp4" }, items[1]]));
  await openStory(page, 0);
  await page.until(() => document.querySelector(".problem:not([hidden])") !== null);
  assert.match((await page.texts(".problem p"))[0], /^gone\.mp4 is missing/);
  await page.click(".skip");
  await untilPlaying(page, "b.mp4");
});

pageTest("an item with no outputs at all still has its turn, and the last story closes the viewer", async (open, site) => {
  const page = await open(deriveSite(site, ([{ id, source, status }]) => [{ id, source, status, poster: null }]));
  await openStory(page, 0);
  await untilFaces(page, ["a.mp4"]);
  await untilClosed(page);
});

pageTest("a tap past the last story closes the viewer and opens no other", async (open, site) => {
  const page = await open(site);
  await openStory(page, 4);
  await untilPlaying(page, "e.mp4");
  await page.tap(300, 400);
  await untilClosed(page);
  await page.screenshot();
  assert.equal(await players(page), 0);
});

pageTest("a browser that refuses sound plays muted", async (open, site) => {
  const setUp = () => {
    const { play } = HTMLMediaElement.prototype;
    HTMLMediaElement.prototype.play = function () {
      return this.muted ? play.call(this) : Promise.reject(new DOMException("", "NotAllowedError"));
    };
  };
  const page = await open(site, { setUp });
  await openStory(page, 1);
  await untilPlaying(page, "b.mp4");
  assert.equal((await page.texts("#mute[aria-pressed=true]")).length, 1);
});
