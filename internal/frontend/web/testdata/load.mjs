// Prints the bytes of a first load, the median time from the navigation to the frame that shows a session's end, and
// how long keys wait for their frames while a reply streams.
import { ask, launch, settings } from "./browser.mjs";

const browser = await launch();
try {
  const page = await browser.newPage();
  const address = await ask(settings.control, "address/full");
  await page.goto(address);
  await page.waitForSelector("#sessions a");
  await page.evaluateOnNewDocument((last) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector("#entries article:last-of-type")?.textContent.includes(last)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => (window.shownAt = performance.now())));
    });
    observer.observe(document, { childList: true, subtree: true });
  }, settings.last);
  let bytes = 0;
  const protocol = await page.createCDPSession();
  await protocol.send("Network.enable");
  protocol.on("Network.loadingFinished", (event) => (bytes += event.encodedDataLength));
  protocol.on("Network.webSocketFrameReceived", (event) => (bytes += Buffer.byteLength(event.response.payloadData)));
  const times = [];
  while (times.length < settings.loads) {
    await page.goto("about:blank");
    bytes = 0;
    await page.goto(`${new URL(address).origin}/#session=${settings.session}`);
    times.push(await (await page.waitForFunction(() => window.shownAt)).jsonValue());
  }
  const firstLoad = bytes;

  await page.click("#start button");
  await page.waitForFunction(() => document.querySelector("#title").textContent === "New session");
  await page.type("#draft", "Stream\n");
  await page.waitForSelector("#reply p");
  await page.evaluate(() => {
    window.delays = [];
    addEventListener("keydown", ({ timeStamp }) => {
      requestAnimationFrame(() => setTimeout(() => window.delays.push(performance.now() - timeStamp)));
    });
  });
  while (await page.$eval("#stop", (stop) => !stop.hidden)) await page.keyboard.type("word ", { delay: 40 });
  const delays = await page.evaluate(() => window.delays);
  const quantile = (values, part) => values.sort((a, b) => a - b)[Math.floor(values.length * part)];
  console.log(JSON.stringify({ bytes: firstLoad, millis: quantile(times, 0.5), keyMillis: quantile(delays, 0.95) }));
} finally {
  await browser.close();
}
