// The transcript: its scrolling, its earlier pages, the parts that load on demand, and the review of a turn.
import { all, attempt, byId, create, on, parse } from "./dom.js";
import { Lost, request } from "./link.js";

const scroller = byId("scroller");
const entries = byId("entries");
const earlier = byId("earlier");
const review = /** @type {HTMLDialogElement} */ (byId("review"));
const NEAR_END_PX = 40;

/** Whether the view stays at the end as more comes. */
let pinned = true;
/** How far the view could scroll when it was last put at the end. */
let lastEnd = 0;
/** The entry before the first that is shown, if any, and the one that has been asked for. */
let before = "";
let asked = "";
/** @type {Set<string>} */
const noticed = new Set();

export function toEnd() {
  pinned = true;
  scroller.scrollTop = scroller.scrollHeight;
  lastEnd = scroller.scrollHeight - scroller.clientHeight;
  byId("latest").hidden = true;
}

scroller.addEventListener("scroll", () => {
  const end = scroller.scrollHeight - scroller.clientHeight;
  // A change of size scrolls too, and only the user may leave the end.
  pinned = end - scroller.scrollTop < NEAR_END_PX || (pinned && end !== lastEnd);
  byId("latest").hidden = pinned;
  if (!pinned && scroller.scrollTop < scroller.clientHeight) attempt(showEarlier);
});
const resizes = new ResizeObserver(() => pinned && toEnd());
resizes.observe(scroller);
resizes.observe(byId("transcript"));
on("click", "#latest", toEnd);
on("click", "#entries summary", () => (pinned = false)); // what opens must not scroll away

export function clear() {
  entries.replaceChildren();
  noticed.clear();
  setEarlier("");
  review.close();
}

/** @param {string} entry */
function setEarlier(entry) {
  before = entry;
  earlier.hidden = !entry;
}

const images = new IntersectionObserver((seen) => {
  for (const { target, isIntersecting } of seen) {
    if (isIntersecting) attempt(() => complete(target));
  }
});

/** @param {string} html */
function parseEntries(html) {
  const content = parse(html);
  for (const image of all(content, ".image[data-more]")) images.observe(image);
  return content;
}

/** @param {import("./link.js").Batch} batch */
export function show(batch) {
  if (batch.follows) return entries.append(parseEntries(batch.html));
  entries.replaceChildren(parseEntries(batch.html));
  setEarlier(batch.earlier ?? "");
  toEnd();
}

/** @param {import("./link.js").Notice} notice */
export function showNotice({ id, html }) {
  if (id && noticed.has(id)) return "";
  if (id) noticed.add(id);
  entries.append(parse(html));
  return entries.lastElementChild?.textContent ?? "";
}

async function showEarlier() {
  if (!before || asked === before) return;
  const entry = (asked = before);
  /** @type {import("./link.js").Batch | undefined} */
  const batch = await request("earlier", { entry }).catch((error) => {
    if (!(error instanceof Lost)) throw error;
  }).finally(() => (asked = ""));
  if (!batch || before !== entry) return;
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  entries.prepend(parseEntries(batch.html));
  setEarlier(batch.earlier ?? "");
  offerReviews();
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
}
on("click", "#earlier", showEarlier);

/**
 * Loads what the server has left out of a card or a message.
 * @param {Element} part
 */
async function complete(part) {
  images.unobserve(part);
  const whole = parse(await request("entry", { entry: part.closest("article")?.dataset.id }));
  if (!part.hasAttribute("data-more")) return;
  part.removeAttribute("data-more");
  if (part.matches(".card")) part.append(...all(whole, ".card > :not(summary)"));
  else part.closest("section")?.replaceWith(...all(whole, "section"));
}
on("toggle", ".card[data-more][open]", complete);

/** @type {import("./link.js").State | undefined} */
let state;

/** @param {import("./link.js").State} now */
export function update(now) {
  const changed = now.leaf !== state?.leaf || now.busy !== state.busy || now.session !== state.session;
  state = now;
  if (changed) offerReviews();
}

/** Puts a button at the end of each finished turn that may have changed files. */
function offerReviews() {
  if (!state || state.readOnly) return;
  const articles = all(entries, "article");
  let changed = false;
  articles.forEach((article, i) => {
    changed = "changed" in article.dataset || (changed && !("prompt" in article.dataset));
    const ends = articles[i + 1] ? "prompt" in articles[i + 1].dataset : !state?.busy;
    const button = article.querySelector(".review");
    if (!changed || !ends) button?.remove();
    else if (!button) article.append(create("button", { className: "review", textContent: "Review changes" }));
  });
}

/** @param {string | undefined} entry the turn's last, which is "0" in an empty session */
async function showReview(entry) {
  const html = entry === "0" ? "No file was changed." : await request("review", { entry });
  byId("review-body").replaceChildren(parse(html));
  const isLast = entry === state?.leaf && !state?.busy;
  byId("undo").hidden = !isLast || entry === "0";
  byId("redo").hidden = !isLast;
  review.dataset.entry = entry;
  review.showModal();
}
on("click", ".review", (button) => showReview(button.closest("article")?.dataset.id));
on("click", "#changes", () => showReview(state?.leaf));
