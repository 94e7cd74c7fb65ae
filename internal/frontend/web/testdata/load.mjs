// Prints the bytes of a first load, and the median time from the navigation to the frame that shows a session's end.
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
  console.log(JSON.stringify({ bytes, millis: times.sort((a, b) => a - b)[times.length >> 1] }));
} finally {
  await browser.close();
}
