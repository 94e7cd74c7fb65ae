// A user with a browser of some width, whose connection passes through a relay that the test can break.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import net from "node:net";
import { ask, PATIENCE_MS, require, settings } from "./browser.mjs";

class Relay {
  /** "up", "down", or "deaf", which passes on only what the browser sends. */
  mode = "up";
  sockets = new Set();

  async listen(port) {
    this.server = net.createServer((near) => {
      if (this.mode === "down") return near.destroy();
      const far = net.connect(port, "127.0.0.1");
      near.pipe(far);
      far.on("data", (data) => this.mode === "up" && near.write(data)).on("end", () => near.end());
      for (const socket of [near, far]) this.sockets.add(socket.on("error", () => {}));
    });
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return this.server.address().port;
  }

  cut(mode) {
    this.mode = mode;
    for (const socket of this.sockets) socket.destroy();
  }
}

export class User {
  relay = new Relay();
  /** What the browser has complained of, or tried to load from elsewhere. */
  faults = [];

  constructor(browser, width) {
    Object.assign(this, { browser, width, phone: width === "phone" });
  }

  control(path) {
    return ask(settings[this.width], path);
  }

  async address(access) {
    const url = new URL(await this.control("address/" + access));
    url.port = this.port ??= await this.relay.listen(url.port);
    return url.href;
  }

  /** Opens an address in a browser that has never seen the page. */
  async visit(address) {
    await this.context?.close();
    this.context = await this.browser.createBrowserContext();
    const page = (this.page = await this.context.newPage());
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => this.faults.push(error.message));
    page.on("console", (message) => /Policy|Trusted/.test(message.text()) && this.faults.push(message.text()));
    page.on("request", (request) => {
      const own = [new URL(address).origin, settings[this.width], "data:"];
      if (!own.some((start) => request.url().startsWith(start))) this.faults.push(request.url());
    });
    await page.setViewport(this.phone
      ? { width: 390, height: 780, isMobile: true, hasTouch: true }
      : { width: 1280, height: 800 });
    await page.goto(address);
  }

  /** Waits until a visible element holds a text. */
  async see(selector, text = "") {
    await this.page.waitForFunction((selector, text) => [...document.querySelectorAll(selector)].some(
      (element) => element.checkVisibility() && `${element.value} ${element.textContent}`.includes(text),
    ), { polling: "mutation" }, selector, text).catch(async (cause) => {
      const shown = await this.page.evaluate(() => document.body.innerText);
      throw new Error(`${this.width}: no ${selector} with "${text}" in:\n${shown}`, { cause });
    });
  }

  async press(selector, text = "") {
    await this.see(selector + ":not(:disabled)", text);
    await this.page.locator(selector + (text && `::-p-text(${text})`)).click();
  }

  async write(text) {
    await this.see("#draft");
    await this.page.focus("#draft");
    await this.page.keyboard.sendCharacter(text);
  }

  async send(text) {
    await this.write(text);
    await (this.phone ? this.press("#send") : this.page.keyboard.press("Enter"));
  }

  idle() {
    return this.see("#send", "Send");
  }

  /** Waits until the model has been asked for the reply that has this gate, and lets that pass. */
  async pass(gate) {
    await this.control("reached/" + gate);
    await this.control("release/" + gate);
  }

  async showList() {
    if (this.phone) await this.press("#back");
  }

  count(selector, text = "") {
    return this.page.$$eval(selector, (all, text) => all.filter((one) => one.textContent.includes(text)).length, text);
  }

  async colors(scheme) {
    await this.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
  }

  /** Checks that nothing is wider than the screen, and takes pictures if they are wanted. */
  async look(name) {
    assert(await this.page.$$eval("html, #scroller", (all) => all.every((one) => one.scrollWidth <= one.clientWidth)));
    for (const scheme of settings.screenshots ? ["dark", "light"] : []) {
      await this.colors(scheme);
      await this.page.screenshot({ path: `${settings.screenshots}/${name}-${this.width}-${scheme}.png` });
    }
  }

  /** Has axe look for what hinders a keyboard or a screen reader: in the dark on a phone, and else in the light. */
  async audit() {
    await this.colors(this.phone ? "dark" : "light");
    await this.page.evaluate(readFileSync(require.resolve("axe-core/axe.min.js"), "utf8"));
    const { violations } = await this.page.evaluate(() => window.axe.run({
      runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], resultTypes: ["violations"], preload: false,
    }));
    assert.deepEqual(violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)), []);
  }

  close() {
    this.relay.cut("down");
    this.relay.server?.close();
  }
}
