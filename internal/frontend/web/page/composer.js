// What the user writes: the draft, its images, the list of commands, and sending each message exactly once.
import { all, attempt, byId, create, load, newId, on, showProblem, store } from "./dom.js";
import { isConnected, Lost, request } from "./link.js";
import { toEnd } from "./transcript.js";

/**
 * A message is stored until the server has answered. Its key makes it safe to send again.
 * @typedef {object} Outgoing
 * @property {string} key
 * @property {string} text
 * @property {string[]} images as data URLs
 * @property {string} [delivery]
 * @property {string} [entry] the leaf that it is meant for
 * @property {boolean} [again]
 * @property {boolean} [incomplete] the storage had no room for its images
 */
/** @typedef {{name: string, description?: string, argument_hint?: string}} Command */

const draft = /** @type {HTMLTextAreaElement} */ (byId("draft"));
const list = byId("commands");
const LONGEST_SIDE_PX = 2000;
const UNSCALED_BYTES = 1 << 20;

let session = "";
/** @type {string[]} */
let images = [];
/** @type {Outgoing[]} */
let outbox = [];
/** @type {Outgoing | undefined} */
let inFlight;
/** The text that a command has put in the draft. */
let offered = "";
/** @type {Promise<Command[] | undefined> | undefined} */
let commands;

/**
 * Shows the draft of a session, and takes up what was still to be sent to it.
 * @param {string} id
 */
export function open(id) {
  session = id;
  commands = undefined;
  draft.value = load("draft " + id) ?? "";
  images = load("images " + id) ?? [];
  outbox = load("outbox " + id) ?? [];
  for (const message of outbox.filter((message) => message.incomplete)) {
    settle(message);
    restore(message);
    showProblem("This message may not have been sent. If the transcript lacks it, attach its images again.");
  }
  showImages();
  showOutbox();
  edited();
}

function edited() {
  if (session) store("draft " + session, draft.value || null);
  if (!CSS.supports("field-sizing", "content")) {
    draft.style.height = "auto";
    draft.style.height = draft.scrollHeight + "px";
  }
  attempt(suggest);
}
on("input", "#draft", edited);

/**
 * Takes the text that a command offers, as /undo does its prompt, unless the user is writing something.
 * @param {string} text
 */
export function offer(text) {
  if (draft.value && draft.value !== offered) return;
  draft.value = offered = text;
  edited();
}

/** @param {{text: string, images: string[]}} message */
function restore(message) {
  draft.value = [message.text, draft.value].filter(Boolean).join("\n");
  images = [...message.images, ...images];
  showImages();
  edited();
}

function showOutbox() {
  const without = () => outbox.map((message) => ({ ...message, images: [], incomplete: message.images.length > 0 }));
  if (session && !store("outbox " + session, outbox.length ? outbox : null)) store("outbox " + session, without());
  byId("sending").textContent = outbox.map((message) => "Sending: " + (message.text || "an image")).join("\n");
}

/** @param {Outgoing} message */
function settle(message) {
  outbox = outbox.filter((other) => other.key !== message.key);
  showOutbox();
}

/** Sends the outbox in order. What a lost connection leaves there goes with the next. */
export async function flush() {
  const message = outbox[0];
  if (inFlight || !message || !isConnected()) return;
  const fields = { ...message, session, images: message.images.map((url) => url.slice(url.indexOf(",") + 1)) };
  const to = session;
  (inFlight = message).again = true;
  showOutbox();
  const error = await request("submit", fields).then(() => null, (/** @type {Error} */ error) => error);
  inFlight = undefined;
  if (error instanceof Lost || to !== session) return;
  settle(message);
  if (error) {
    if (!message.entry) restore(message);
    showProblem(error.message);
  }
  await flush();
}

/** @param {Omit<Outgoing, "key">} message */
export function send(message) {
  if (message.text === "/redo" && draft.value === offered) offer("");
  showProblem("");
  outbox.push({ ...message, key: newId() + newId() });
  showOutbox();
  toEnd();
  return flush();
}

/**
 * Runs a command with what its picker gives, if it has one.
 * @param {string} name
 */
async function pickAndRun(name) {
  /** @type {string | null} */
  const picked = await request("pick", { text: name }).catch(() => ""); // the command itself says what is wrong
  if (picked !== null) await send({ text: `/${name} ${picked}`.trim(), images: [] });
}

/** @param {string} delivery */
async function submit(delivery) {
  const message = { text: draft.value.trimEnd(), images, delivery };
  const isShell = message.text.startsWith("!");
  if (!session || (!message.text && !images.length)) return;
  if (isShell && !isConnected()) throw new Lost();
  draft.value = "";
  edited();
  showProblem("");
  if (isShell) { // it has no key, so it is never sent again
    toEnd();
    return request("shell", { session, text: message.text }).catch((error) => {
      if (!(error instanceof Lost)) throw error;
      showProblem("The connection was lost. If the command ran, the transcript will show it.");
    });
  }
  if (/^\/[^\s/]+$/.test(message.text)) return pickAndRun(message.text.slice(1));
  images = [];
  showImages();
  return send(message);
}

on("submit", "#composer", (_, event) => {
  event.preventDefault();
  return submit(/** @type {SubmitEvent} */ (event).submitter?.getAttribute("value") ?? "steer");
});
on("click", "#model", () => pickAndRun("model"));
on("click", "#stop", () => request("abort"));
on("click", "[data-command]", (button) => {
  button.remove();
  return send({ text: button.dataset.command ?? "", images: [] });
});
on("submit", "#review form", (form, event) => {
  const text = /** @type {SubmitEvent} */ (event).submitter?.getAttribute("value");
  return text && send({ text, images: [], entry: form.parentElement?.dataset.entry });
});

draft.addEventListener("keydown", (event) => {
  const options = list.hidden ? [] : all(list, "li");
  const at = options.findIndex((option) => option.ariaSelected === "true");
  const enter = event.key === "Enter" && !event.shiftKey;
  const completes = options[at] && options[at].dataset.name !== draft.value;
  if (event.isComposing) return;
  if (options.length && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    select(options.at((at + (event.key === "ArrowUp" ? -1 : 1)) % options.length));
  } else if (options.length && event.key === "Escape") {
    list.hidden = true;
  } else if (completes && (enter || (event.key === "Tab" && !event.shiftKey))) {
    options[at].click();
  } else if (enter && (event.ctrlKey || event.metaKey || !matchMedia("(pointer: coarse)").matches)) {
    attempt(() => submit(event.altKey ? "follow_up" : "steer"));
  } else {
    return;
  }
  event.preventDefault();
});

/** @param {HTMLElement | undefined} chosen */
function select(chosen) {
  for (const option of all(list, "li")) option.ariaSelected = String(option === chosen);
  if (chosen) draft.setAttribute("aria-activedescendant", chosen.id);
  else draft.removeAttribute("aria-activedescendant");
  chosen?.scrollIntoView({ block: "nearest" });
}

async function suggest() {
  const isNaming = () => /^\/[^\s/]*$/.test(draft.value);
  if (isNaming()) commands ??= request("commands").catch(() => (commands = undefined));
  else commands = undefined; // plugins add and remove them
  const known = (await commands) ?? [];
  const matching = isNaming() ? known.filter(({ name }) => name.startsWith(draft.value.slice(1))) : [];
  list.hidden = !matching.length;
  list.replaceChildren(...matching.sort((a, b) => a.name.localeCompare(b.name)).map((command, i) => {
    const option = create("li", { id: "command-" + i, role: "option", textContent: `/${command.name} ` });
    option.dataset.name = "/" + command.name;
    option.append(create("small", { textContent: command.description }));
    return option;
  }));
  select(all(list, "li")[0]);
}
on("click", "#commands li", (option) => {
  draft.value = option.dataset.name + " ";
  draft.focus();
  edited();
});

function showImages() {
  const key = "images " + session;
  if (session && !store(key, images.length ? images : null)) store(key, null);
  byId("images").replaceChildren(...images.map((src, i) => {
    const button = create("button", { type: "button", title: "Remove this image" });
    button.append(create("img", { src, alt: `Remove image ${i + 1}` }));
    button.onclick = () => {
      images.splice(i, 1);
      showImages();
    };
    return button;
  }));
}

/**
 * Reads a picture. A photo is made upright and small here, which saves a phone the upload.
 * @param {File} file
 * @returns {Promise<string>}
 */
async function readImage(file) {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not an image that this browser can read.`);
  });
  const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
  const canvas = create("canvas", { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const lossless = file.type !== "image/jpeg" && file.size <= UNSCALED_BYTES;
  context.fillStyle = lossless ? "transparent" : "white";
  context.fillRect(0, 0, width, height);
  context.drawImage(picture, 0, 0, width, height);
  return canvas.toDataURL(lossless ? "image/png" : "image/jpeg", 0.9);
}

/** @param {FileList | null | undefined} files */
async function attach(files) {
  const to = session;
  for (const file of [...(files ?? [])]) {
    const image = await readImage(file);
    if (to === session) images.push(image);
    showImages();
  }
}

const picker = /** @type {HTMLInputElement} */ (byId("files"));
on("click", "#attach", () => picker.click());
on("change", "#files", () => attach(picker.files).finally(() => (picker.value = "")));
on("paste", "#draft", (_, event) => attach(/** @type {ClipboardEvent} */ (event).clipboardData?.files));
on("dragover", "#session", (_, event) => event.preventDefault());
on("drop", "#session", (_, event) => {
  const files = /** @type {DragEvent} */ (event).dataTransfer?.files;
  if (files?.length) event.preventDefault();
  return attach(files);
});
