// Logs in, follows the address's fragment, and hands each of the server's messages to the part that shows it.
import * as composer from "./composer.js";
import * as dialogs from "./dialogs.js";
import { all, announce, attempt, byId, fill, load, newId, on, showProblem, store } from "./dom.js";
import { connect, disconnect } from "./link.js";
import * as transcript from "./transcript.js";

/** @type {string} */
let token = load("token") ?? "";
let target = { session: "", child: false };
/** @type {import("./link.js").State | undefined} */
let state;
/** Whether this connection has yet to bring its session. */
let fresh = true;
/** @type {Set<string | undefined>} */
let asking = new Set();

/** @param {string} code */
async function logIn(code) {
  history.replaceState(null, "", "/");
  const response = await fetch("/login", { method: "POST", body: code }).catch(() => undefined);
  if (response?.ok) store("token", (token = await response.text()));
}

async function route() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code !== null) await logIn(code);
  const fragment = new URLSearchParams(location.hash.slice(1));
  leave();
  target = { session: fragment.get("child") ?? fragment.get("session") ?? "", child: fragment.has("child") };
  document.body.classList.toggle("chosen", target.session !== "");
  document.body.classList.toggle("in-child", target.child);
  markSessions();
  if (!target.session) byId("brand").focus();
  connect({ hello, receive, lost: () => (byId("offline").hidden = false) });
}

/** Empties the page of the session that it shows. */
function leave() {
  state = undefined;
  transcript.clear();
  composer.open("");
  showProblem("");
  for (const id of ["reply", "calls", "activity", "dialogs", "widgets", "queue", "facts"]) fill(byId(id), []);
  for (const id of ["composer", "changes", "watching"]) byId(id).hidden = true;
  byId("title").textContent = "smith";
}

function hello() {
  fresh = true;
  // A new session has no file until its first prompt, so the server may have forgotten it.
  const unsaved = load("unsaved " + target.session);
  return { token, ...target, create: !!unsaved, tree: unsaved?.tree, cursor: state?.cursor, leaf: state?.leaf };
}

/** @param {import("./link.js").Message} message */
function receive(message) {
  if (message.access) admitted(message);
  if (message.error) showProblem(message.error);
  const previous = state;
  if (message.state && message.state.session !== state?.session) enter(message.state);
  if (message.entries) transcript.show(message.entries);
  for (const [id, items] of Object.entries(message.regions ?? {})) {
    const added = fill(byId(id), items);
    if (id === "dialogs") added.forEach(dialogs.opened);
    if (id === "sessions") markSessions();
  }
  if (message.state) show(message.state, previous);
  const notices = (message.notices ?? []).map(transcript.showNotice).join(" ").trim();
  if (notices) announce(notices);
  if (message.draft) composer.offer(message.draft);
  const waits = asking.size > 0 || byId("dialogs").querySelector(".dialog:not([data-own])");
  const title = (waits ? "● " : "") + (state ? state.title + " · " : "") + "smith";
  if (document.title !== title) document.title = title;
}

/** @param {import("./link.js").Message} message */
function admitted({ access, single }) {
  if (access === "none" && load("token") && load("token") !== token) { // another tab has logged in since
    token = load("token");
    return;
  }
  byId("offline").hidden = true;
  byId("logged-out").hidden = access !== "none";
  byId("app").hidden = access === "none";
  byId("start").hidden = access !== "full";
  document.body.classList.toggle("single", !!single);
  if (access === "none") disconnect();
}

/**
 * Begins to show a session, which a command or the terminal may have switched to.
 * @param {import("./link.js").State} now
 */
function enter(now) {
  if (state) leave();
  target.session = now.session;
  if (!target.child) history.replaceState(null, "", "#session=" + now.session);
  document.body.classList.add("chosen");
  composer.open(now.session);
  markSessions();
  byId("composer").hidden = byId("changes").hidden = now.readOnly;
  byId("watching").hidden = !now.readOnly;
  byId(now.readOnly || matchMedia("(pointer: coarse)").matches ? "title" : "draft").focus();
  if (now.leaf === "0" && !load("unsaved " + now.session)) store("unsaved " + now.session, {});
}

/**
 * @param {import("./link.js").State} now
 * @param {import("./link.js").State} [previous]
 */
function show(now, previous) {
  state = now;
  const label = (/** @type {string} */ id, /** @type {string} */ text) => {
    if (byId(id).textContent !== text) byId(id).textContent = text;
  };
  label("title", now.title);
  label("model", now.model.slice(now.model.indexOf("/") + 1) || "Choose a model");
  label("send", now.busy ? "Steer" : "Send");
  byId("stop").hidden = byId("later").hidden = !now.busy;
  transcript.update(now);
  if (now.leaf !== "0" && now.leaf !== previous?.leaf) store("unsaved " + now.session, null);
  if (previous?.busy && !now.busy) {
    announce("Finished. " + (all(byId("entries"), "section.assistant").at(-1)?.textContent ?? ""));
  }
  if (fresh && !now.readOnly) attempt(composer.flush);
  fresh = false;
}

/** Marks the session that is shown, and tells of the others that have begun to wait for an answer. */
function markSessions() {
  const before = asking;
  asking = new Set();
  for (const link of all(byId("sessions"), "a")) {
    const id = link.dataset.session;
    link.ariaCurrent = id === target.session ? "page" : null;
    if (!link.querySelector(".asking")) continue;
    asking.add(id);
    if (before.has(id) || id === target.session) continue;
    announce("A question waits in " + link.children[0].textContent);
    dialogs.notify("A question waits", link.children[0].textContent);
  }
  byId("back").classList.toggle("asking", [...asking].some((id) => id !== target.session));
}

const ownTree = /** @type {HTMLInputElement} */ (byId("own-tree"));
const tree = /** @type {HTMLInputElement} */ (byId("tree"));
on("change", "#own-tree", () => {
  tree.hidden = !ownTree.checked;
  tree.value = "tree-" + newId().slice(0, 4);
});
on("submit", "#start", (_, event) => {
  event.preventDefault();
  const id = newId();
  store("unsaved " + id, { tree: ownTree.checked ? tree.value.trim() || "tree-" + id.slice(0, 4) : "" });
  ownTree.checked = false;
  tree.hidden = true;
  location.hash = "session=" + id;
});
on("click", ".in-child #back", (_, event) => {
  event.preventDefault();
  history.back();
});

addEventListener("hashchange", () => attempt(route));
attempt(route);
