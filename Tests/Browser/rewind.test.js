const assert = require("node:assert/strict");
const { DESKTOP, until } = require("./chromium");
const { openStory, pageTest, untilPlaying } = require("./session");
const { FRAME_RATE, deriveSite, readScreen, serve } = require("./site");

/** A 200 s clip gets 100 tiles. */
const SECONDS_PER_TILE = 2;

const shownTime = (page) => page.run(() => Number(document.querySelector("#rewind").getAttribute("aria-valuenow")));
const centre = async (page, selector) => page.box(selector).then(({ x, width }) => x + width / 2);

async function startPlaying(page) {
  await openStory(page, 1);
  await untilPlaying(page, "b.mp4");
  await page.run(() => document.querySelector("video").addEventListener("seeked", ({ target }) => {
    window.landing = target.currentTime;
  }));
}

async function longPress(page, x, y) {
  await page.down(x, y);
  await page.until(() => !document.querySelector("#rewind").hidden);
}

/** @returns The seconds that the move added. */
async function drag(page, x, y) {
  const before = await shownTime(page);
  await page.move(x, y);
  await until(async () => (await shownTime(page)) !== before);
  return (await shownTime(page)) - before;
}

/** Playback may have gone on for a moment before the page heard of the seek. */
async function assertResumesAt(page, time) {
  const landing = await page.until(() => window.landing);
  assert.ok(landing > time - 0.01 && landing < time + 5, `landed at ${landing}, not ${time}`);
  await untilPlaying(page, "b.mp4");
}

pageTest("the preview follows the finger with the stamped frame for its time, and releasing seeks", async (open, site) => {
  const page = await open(site);
  await startPlaying(page);
  await longPress(page, 60, 600);
  assert.ok(await page.run(() => document.querySelector("video").paused));
  await page.until(() => getComputedStyle(document.querySelector(".media")).filter.includes("blur(18px)"));
  assert.ok(Math.abs((await centre(page, "#timeline-origin")) - 195) < 1);

  for (const x of [150, 260, 190]) {
    await drag(page, x, 600);
    const [minutes, seconds] = (await page.texts("#rewind-label"))[0].split(":").map(Number);
    const tileStart = Math.floor((minutes * 60 + seconds) / SECONDS_PER_TILE) * SECONDS_PER_TILE;
    await until(async () => (await readScreen(page, "#rewind-tile")).isRed);
    assert.equal((await readScreen(page, "#rewind-tile")).frame, tileStart * FRAME_RATE);
    assert.ok(tileStart > 30 && Math.abs((await centre(page, "#rewind-preview")) - x) < 1);
  }
  assert.ok(Math.abs((await centre(page, "#timeline-origin")) - (195 - 130)) < 1);
  assert.equal(await centre(page, "#timeline-needle"), 195);
  assert.ok((await page.texts(".mark span")).length >= 2);

  const time = await shownTime(page);
  await page.up();
  await assertResumesAt(page, time);
});

pageTest("a higher finger rewinds more finely, and a cancelled touch seeks nowhere", async (open, site) => {
  const page = await open(site);
  await startPlaying(page);
  await longPress(page, 100, 750);
  const coarse = await drag(page, 150, 750);
  const fine = await drag(page, 100, 100);
  assert.ok(fine < 0 && coarse > -5 * fine, `${coarse} and ${fine}`);
  await page.pointer("cancel");
  await untilPlaying(page, "b.mp4");
  assert.equal(await page.run(() => "landing" in window), false);
});

pageTest("rewinding works by keyboard, without a storyboard", async (open, site) => {
  const bare = deriveSite(site, (items) => items.map((item) => ({ ...item, storyboard: null })));
  const page = await open(bare, { screen: DESKTOP });
  await startPlaying(page);
  await page.press("r", "ArrowRight", "Escape");
  await untilPlaying(page, "b.mp4");
  assert.equal(await page.run(() => "landing" in window), false);

  await page.press("r", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft");
  const time = await shownTime(page);
  assert.ok(time > 30, `${time}`);
  await page.press("Enter");
  await assertResumesAt(page, time);
});

pageTest("rewinding works on a host that ignores Range requests", async (open, site) => {
  const host = await serve(site);
  try {
    const page = await open(host.url, { screen: DESKTOP });
    await startPlaying(page);
    await longPress(page, 600, 600);
    await drag(page, 750, 600);
    const time = await shownTime(page);
    await page.up();
    await assertResumesAt(page, time);
  } finally {
    host.stop();
  }
});
