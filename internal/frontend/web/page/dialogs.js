// Questions: answering them, and telling a user who is looking elsewhere that one waits.
import { all, announce, attempt, byId, on, parse, trusted } from "./dom.js";
import { request } from "./link.js";

// A question may appear under a finger that is already on its way to something else.
const GUARD_MS = 500;

// The answer that is followed by a question for the reason. It is ui.RefuseWithReason.
const REFUSE_WITH_REASON = "No, and say why";
let expectsReason = false;

/** @param {HTMLElement} dialog one that has just appeared */
export function opened(dialog) {
  const title = dialog.querySelector("h2")?.textContent ?? "";
  const isReason = expectsReason && dialog.querySelector("input[name=answer]");
  expectsReason = false;
  if ("own" in dialog.dataset || isReason) return all(dialog, "input, textarea, button")[0]?.focus();
  const buttons = all(dialog, "button");
  for (const button of buttons) button.toggleAttribute("disabled", true);
  setTimeout(() => buttons.forEach((button) => button.removeAttribute("disabled")), GUARD_MS);
  announce("A question waits: " + title);
  if (!document.hasFocus()) notify(title, byId("title").textContent);
  // The heading takes the focus, so that a key that was meant for the draft answers nothing.
  if (!document.activeElement?.matches("input, textarea:not(:placeholder-shown)")) all(dialog, "h2")[0].focus();
}

on("submit", "#dialogs form", async (form, event) => {
  event.preventDefault();
  const button = /** @type {SubmitEvent} */ (event).submitter;
  const typed = /** @type {HTMLInputElement | null} */ (form.querySelector("[name=answer]"))?.value;
  const value = typed ?? button?.getAttribute("value");
  const answer = { dialog: Number(form.dataset.dialog), value, cancelled: button?.hasAttribute("data-cancel") };
  expectsReason = value === REFUSE_WITH_REASON;
  await request("act", { action: { kind: "reply", answer } });
  const next = document.activeElement?.closest(".dialog"); // the next question may have come before the reply
  if ((!next || next === form) && !matchMedia("(pointer: coarse)").matches) byId("draft").focus();
});
on("click", "[data-action]", (button) => request("act", { action: JSON.parse(button.dataset.action ?? "") }));

on("input", "#dialogs [type=search]", (input) => {
  const words = /** @type {HTMLInputElement} */ (input).value.toLowerCase().split(" ");
  for (const option of all(/** @type {HTMLElement} */ (input.parentElement), ".options > li")) {
    option.hidden = !words.every((word) => option.children[0].textContent.toLowerCase().includes(word));
  }
});
on("keydown", "#dialogs form", (form, event) => {
  const { key, target } = /** @type {KeyboardEvent} */ (event);
  if (key === "Escape") all(form, "[data-cancel]")[0]?.click();
  if (key === "Enter" && target instanceof HTMLInputElement && target.type === "search") {
    event.preventDefault(); // which would take the first option, though it is filtered out
    all(form, ".options > li:not([hidden]) > button")[0]?.click();
  }
});
on("toggle", "[data-handle][open]", async (details) => {
  const html = await request("preview", { preview: { ...details.dataset } });
  if (details.children.length === 1) details.append(parse(html));
});

/**
 * @param {string} title
 * @param {string} body
 */
export function notify(title, body) {
  if (window.Notification?.permission !== "granted") return;
  const options = { body, tag: "smith" };
  try {
    new Notification(title, options).onclick = () => focus();
  } catch { // a phone shows them only through a service worker
    attempt(async () => {
      await navigator.serviceWorker.register(trusted.createScriptURL(""));
      await (await navigator.serviceWorker.ready).showNotification(title, options);
    });
  }
}

function offerNotifications() {
  for (const button of all(document, ".notify")) button.hidden = window.Notification?.permission !== "default";
}
on("click", ".notify", () => Notification.requestPermission().then(offerNotifications));
offerNotifications();
