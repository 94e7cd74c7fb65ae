// Shows the branch through the entry that the address names, and searches every branch.
const entries = [...document.querySelectorAll("article")];
const query = /** @type {HTMLInputElement} */ (document.querySelector("search input"));
const count = /** @type {HTMLOutputElement} */ (document.querySelector("search output"));

/** @param {HTMLElement} chosen */
function showBranchOf(chosen) {
  if (!chosen.hidden) return;
  // A parent comes before its children, so this ends at the newest entry below the chosen one.
  const below = new Set([chosen.id]);
  /** @type {HTMLElement | null} */
  let tip = chosen;
  for (const entry of entries) {
    if (below.has(entry.dataset.parent ?? "")) below.add((tip = entry).id);
  }
  const branch = new Set();
  for (; tip; tip = document.getElementById(tip.dataset.parent ?? "")) branch.add(tip.id);
  for (const entry of entries) entry.hidden = !branch.has(entry.id);
  for (const link of document.querySelectorAll("nav a")) {
    link.classList.toggle("on", branch.has(link.getAttribute("href")?.slice(1)));
  }
}

function follow() {
  const chosen = entries.find((entry) => "#" + entry.id === location.hash);
  if (!chosen) return;
  showBranchOf(chosen);
  chosen.scrollIntoView();
}

/** @type {{entry: HTMLElement, start: number, end: number}[]} */
let matches = [];
let current = 0;

/**
 * Finds a stretch of an entry's text, which highlighting may have split among many nodes.
 * @param {typeof matches[0]} match
 */
function rangeOf({ entry, start, end }) {
  const range = new Range();
  const nodes = document.createTreeWalker(entry, NodeFilter.SHOW_TEXT);
  for (let node, at = 0; at < end && (node = nodes.nextNode()); at += node.nodeValue?.length ?? 0) {
    if (at <= start) range.setStart(node, Math.min(start - at, node.nodeValue?.length ?? 0));
    range.setEnd(node, Math.min(end - at, node.nodeValue?.length ?? 0));
  }
  return range;
}

/** @param {number} index */
function showMatch(index) {
  CSS.highlights.clear();
  count.value = query.value && "No match";
  if (!matches.length) return;
  current = (index + matches.length) % matches.length;
  count.value = `${current + 1} of ${matches.length} · Enter for the next`;
  const range = rangeOf(matches[current]);
  const place = range.startContainer.parentElement;
  showBranchOf(matches[current].entry);
  place?.closest("details")?.setAttribute("open", "");
  CSS.highlights.set("found", new Highlight(range));
  scrollBy(0, range.getBoundingClientRect().top - innerHeight / 2);
}

query.addEventListener("input", () => {
  const pattern = new RegExp(query.value.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "gi");
  matches = (query.value ? entries : []).flatMap((entry) =>
    [...entry.textContent.matchAll(pattern)].map((m) => ({ entry, start: m.index, end: m.index + m[0].length })));
  showMatch(0);
});
query.addEventListener("keydown", (event) => {
  if (event.key === "Enter") showMatch(current + (event.shiftKey ? -1 : 1));
});
addEventListener("hashchange", follow);
follow();
