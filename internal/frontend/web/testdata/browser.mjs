// Starts Chromium with the settings that the Go test has passed.
import { createRequire } from "node:module";

export const settings = JSON.parse(process.argv[2]);
export const require = createRequire(settings.modules + "/");

/** The limit of each wait. It only turns a hang into a message, so it is far above what a loaded machine needs. */
export const PATIENCE_MS = 240_000;

export function launch() {
  const args = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  if (process.getuid() === 0) args.push("--no-sandbox"); // it does not start as root otherwise
  const { launch } = require("puppeteer-core");
  return launch({
    executablePath: settings.browser, pipe: true, args, timeout: PATIENCE_MS, protocolTimeout: 2 * PATIENCE_MS,
  });
}

export async function ask(control, path) {
  return (await fetch(`${control}/${path}`)).text();
}
