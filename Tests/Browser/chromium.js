// A small client for Chromium's DevTools protocol, over a pipe. Input goes through the browser's own hit testing.
const { spawn } = require("node:child_process");
const { EventEmitter, once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");

const PHONE = { width: 390, height: 844, deviceScaleFactor: 1, mobile: true };
const DESKTOP = { width: 1280, height: 800, deviceScaleFactor: 1, mobile: false };
const KEY_CODES = { Tab: 9, Enter: 13, Escape: 27, " ": 32, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };

/** Polls until `probe` gives something truthy. The limit is only there to end a failing test. */
async function until(probe, what = String(probe)) {
  for (const deadline = Date.now() + 60000; Date.now() < deadline; await sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Never happened: ${what}`);
}

class Chromium extends EventEmitter {
  constructor(profile) {
    super();
    this.lastID = 0;
    // Chromium's sandbox cannot start as root, which containers usually are. It opens nothing but our own page.
    const flags = process.getuid() === 0 ? ["--no-sandbox"] : [];
    this.process = spawn(process.env.CHROMIUM || "chromium", [
      ...flags, "--headless", "--remote-debugging-pipe", `--user-data-dir=${profile}`, "--disable-gpu", "--mute-audio",
      "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage", "--no-first-run",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server",
    ], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    this.exited = once(this.process, "exit");
    let pending = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (pending + text).split("\0");
      pending = messages.pop();
      for (const message of messages.map((each) => JSON.parse(each))) {
        this.emit(message.id ? `reply ${message.id}` : `${message.sessionId} ${message.method}`, message);
      }
    });
  }

  async send(method, params = {}, sessionId = undefined) {
    const id = (this.lastID += 1);
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    const [{ result, error }] = await once(this, `reply ${id}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** @param options `screen`, `reducedMotion`, and `setUp`, a function that runs before the page's own script. */
  async open(url, { screen = PHONE, reducedMotion = false, setUp = () => {} } = {}) {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    const page = new Page(this, targetId, sessionId, screen);
    await Promise.all(["Page", "Runtime", "Network"].map((domain) => page.send(`${domain}.enable`)));
    await page.send("Emulation.setDeviceMetricsOverride", screen);
    await page.send("Emulation.setTouchEmulationEnabled", { enabled: screen.mobile });
    const features = [{ name: "prefers-reduced-motion", value: reducedMotion ? "reduce" : "no-preference" }];
    await page.send("Emulation.setEmulatedMedia", { features });
    await page.send("Page.addScriptToEvaluateOnNewDocument", { source: `(${setUp})()` });
    const parsed = once(this, `${sessionId} Page.domContentEventFired`);
    await page.send("Page.navigate", { url });
    await parsed;
    return page;
  }

  async quit() {
    this.process.stdio[3].end();
    await this.exited;
  }
}

class Page {
  constructor(browser, targetId, sessionId, screen) {
    this.screen = screen;
    this.send = (method, params) => browser.send(method, params, sessionId);
    this.close = () => browser.send("Target.closeTarget", { targetId });
    this.requests = [];
    this.exceptions = [];
    browser.on(`${sessionId} Network.requestWillBeSent`, ({ params }) => this.requests.push(params.request.url));
    browser.on(`${sessionId} Runtime.exceptionThrown`, ({ params }) => this.exceptions.push(params.exceptionDetails));
  }

  /** Runs a function in the page. */
  async run(code, ...values) {
    const expression = `(${code})(...${JSON.stringify(values)})`;
    const reply = await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    if (reply.exceptionDetails) throw new Error(reply.result.description);
    return reply.result.value;
  }

  until(code, ...values) {
    return until(() => this.run(code, ...values), `${code} ${values}`);
  }

  texts(selector) {
    return this.run((all) => [...document.querySelectorAll(all)].map((element) => element.textContent), selector);
  }

  box(selector) {
    return this.run((one) => document.querySelector(one).getBoundingClientRect().toJSON(), selector);
  }

  /** A finger on a phone and the mouse on a desktop. */
  pointer(phase, x, y) {
    if (this.screen.mobile) {
      const type = { down: "touchStart", move: "touchMove", up: "touchEnd", cancel: "touchCancel" }[phase];
      return this.send("Input.dispatchTouchEvent", { type, touchPoints: x === undefined ? [] : [{ x, y }] });
    }
    const type = { down: "mousePressed", move: "mouseMoved", up: "mouseReleased" }[phase];
    return this.send("Input.dispatchMouseEvent", { type, ...this.point, button: "left", clickCount: 1 });
  }

  down(x, y) {
    this.point = { x, y };
    return this.pointer("down", x, y);
  }

  move(x, y) {
    this.point = { x, y };
    return this.pointer("move", x, y);
  }

  up() {
    return this.pointer("up");
  }

  /** Both halves are sent together, so that a busy machine cannot stretch a tap into a long press. */
  tap(x, y) {
    return Promise.all([this.down(x, y), this.up()]);
  }

  dragFrom(x, y, toX, toY = y) {
    return Promise.all([this.down(x, y), this.move(toX, toY)]);
  }

  async click(selector) {
    await this.run((one) => document.querySelector(one).scrollIntoView({ block: "nearest" }), selector);
    const { x, y, width, height } = await this.box(selector);
    await this.tap(x + width / 2, y + height / 2);
  }

  async press(...keys) {
    for (const key of keys) {
      const event = { key, windowsVirtualKeyCode: KEY_CODES[key] || key.toUpperCase().charCodeAt(0) };
      const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
      await this.send("Input.dispatchKeyEvent", { type: "keyDown", text, ...event });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
    }
  }

  /** The screen, as a PNG. */
  async screenshot() {
    return Buffer.from((await this.send("Page.captureScreenshot")).data, "base64");
  }
}

module.exports = { Chromium, DESKTOP, PHONE, until };
