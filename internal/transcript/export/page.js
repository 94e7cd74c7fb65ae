// Shows the branch through the entry that the address names.
const entries = [...document.querySelectorAll("article")];

function follow() {
  const chosen = entries.find((entry) => "#" + entry.id === location.hash);
  if (!chosen) return;
  if (chosen.hidden) {
    // A parent comes before its children, so this ends at the newest entry below the chosen one.
    const below = new Set([chosen.id]);
    let tip = chosen;
    for (const entry of entries) {
      if (below.has(entry.dataset.parent)) below.add((tip = entry).id);
    }
    const branch = new Set();
    for (; tip; tip = document.getElementById(tip.dataset.parent)) branch.add(tip.id);
    for (const entry of entries) entry.hidden = !branch.has(entry.id);
    for (const link of document.querySelectorAll("nav a")) link.classList.toggle("on", branch.has(link.hash.slice(1)));
  }
  chosen.scrollIntoView();
}

addEventListener("hashchange", follow);
follow();
