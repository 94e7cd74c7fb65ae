// The page's elements, the HTML that the server draws, and the origin's storage.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function all(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * Handles an event on the elements that match a selector, those that come later too.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: Event) => unknown} handler
 */
export function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof HTMLElement) attempt(() => handler(element, event));
  }, true);
}

/**
 * Runs what the user has asked for, and shows why it failed.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    showProblem(error instanceof Error ? error.message : String(error));
  }
}

/** @param {string} text */
export function showProblem(text) {
  byId("problem").textContent = text;
}

/**
 * Tells a screen reader.
 * @param {string} text
 */
export function announce(text) {
  byId("announcer").textContent = text;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
export function create(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// The content security policy lets nothing else turn a string into markup or a script's address.
/** @type {{createHTML(html: string): string, createScriptURL(url: string): string}} */
const rules = { createHTML: (html) => html, createScriptURL: () => "/worker.js" };
/** @type {typeof rules} */
export const trusted = Reflect.get(window, "trustedTypes")?.createPolicy("smith", rules) ?? rules;

// Making a format costs far more than using it.
/** @type {Map<"medium" | undefined, Intl.DateTimeFormat>} */
const formats = new Map();

/** @param {Date} date */
function formatTime(date) {
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  const format = formats.get(dateStyle) ?? new Intl.DateTimeFormat([], { dateStyle, timeStyle: "short" });
  formats.set(dateStyle, format);
  return format.format(date);
}

/** @param {string} html from the server, which has escaped all text in it */
export function parse(html) {
  const { content } = create("template", { innerHTML: trusted.createHTML(html) });
  for (const time of content.querySelectorAll("time")) time.textContent = formatTime(new Date(time.dateTime));
  return content;
}

/**
 * Fills one of the server's regions, and returns the elements that are new.
 * @param {HTMLElement} region
 * @param {(string | number)[]} items each new HTML, or the index of an element that stays
 */
export function fill(region, items) {
  const old = [...region.children];
  const wanted = items.map((item) => (typeof item === "number" ? old[item] : parse(item).children[0]));
  const focused = region.contains(document.activeElement) && document.activeElement?.getAttribute("href");
  for (const element of old) if (!wanted.includes(element)) element.remove();
  wanted.forEach((element, i) => {
    if (region.children[i] !== element) region.insertBefore(element, region.children[i] ?? null);
  });
  if (focused) all(region, "a").find((link) => link.getAttribute("href") === focused)?.focus();
  return /** @type {HTMLElement[]} */ (wanted.filter((element) => !old.includes(element)));
}

/**
 * @param {string} key
 * @returns {any} null if there is nothing
 */
export function load(key) {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Stores a value, or removes it if it is null. It reports false if the storage is full or turned off.
 * @param {string} key
 * @param {unknown} value
 */
export function store(key, value) {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function newId() {
  return [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
