// Everything that a user does on the page, at both widths. The model's part is in browser_test.go.
import assert from "node:assert/strict";
import { launch, settings } from "./browser.mjs";
import { User } from "./user.mjs";

async function logsIn(u) {
  u.first = await u.address("full");
  await u.visit(u.first);
  await u.see("#sessions a", "Question 0");
  assert(!u.page.url().includes("code"), "the code stays in the address");
  assert.deepEqual(await u.context.cookies(), []);
}

async function pagesBackwards(u) {
  await u.press("#sessions a");
  await u.see("#entries article:last-of-type", "Answer 29");
  assert.equal(await u.count(".user", "Question 0"), 0);
  await u.page.waitForFunction(() => {
    document.querySelector("#scroller").scrollTop = 0;
    return document.querySelector("#earlier").hidden;
  }, { polling: "raf" });
  const prompts = await u.page.$$eval(".user .text", (all) => all.map((one) => one.textContent));
  assert.deepEqual(prompts, Array.from({ length: 30 }, (_, i) => "Question " + i));
  assert.equal(await u.count(".card summary", "cart.go"), 30);
}

async function approvesWithTheDiffInView(u) {
  await u.showList();
  await u.press("#start button");
  await u.see("#title", "New session");
  await u.page.evaluate(() => { // a headless browser has no notifications, and always has the focus
    window.notified = [];
    document.hasFocus = () => false;
    window.Notification = class {
      static permission = "granted";
      constructor(title) {
        window.notified.push(title);
      }
    };
  });
  await u.send("Fix the total in cart.go; it is always too low.");
  await u.see(".dialog ins", "checkout.go"); // a sub-agent asks
  await u.see("#calls .card", "Find the callers");
  assert.match(await u.page.title(), /^● /);
  assert.match(await u.page.evaluate(() => window.notified.join()), /wants to/);
  await u.press(".dialog button", "Allow once");
  await u.see(".dialog del", "i := 1");
  await u.see(".dialog ins", "range prices");
  await u.see(".dialog button:enabled");
  await u.look("approval");
  await u.audit();

  await u.showList();
  await u.see("#sessions li:first-child .asking");
  await u.look("list");
  await u.press("#sessions li:first-child a");
  if (u.phone) return u.press(".dialog button", "Allow once");
  await u.see(".dialog button:enabled");
  await u.page.focus(".dialog h2");
  for (const key of ["Tab", "Tab", "Enter"]) await u.page.keyboard.press(key);
}

async function watchesTheTurn(u) {
  await u.see("#entries table", "Before");
  await u.idle();
  await u.see("#entries strong", "1");
  await u.see("#entries pre i.k", "range");
  await u.see("#entries .card[open] ins", "sum += price");
  await u.page.waitForFunction(() => /\$0\.0[1-9]/.test(document.querySelector("#facts").textContent),
    { polling: "mutation" });
  await u.look("turn");
  await u.press(".card summary", "echo ok");
  await u.see(".card[open] pre:last-child", "ok cart");
  await u.press(".card summary", "Find the callers");
  await u.see(".card[open] strong", "checkout.go");
  await u.look("cards");
  await u.press(".child");
  await u.see("#entries .card[open] ins", "checkout.go");
  await u.see("#watching");
  await u.press("#back");
}

async function reviewsUndoesAndRedoes(u) {
  await u.press(".review");
  await u.see("#review ins", "sum += price");
  await u.see("#review", "callers.txt");
  await u.look("review");
  await u.press("#undo");
  await u.see(".notice", "Undid");
  await u.see("#draft", "Fix the total");
  assert.match(await u.control("file/cart.go"), /i := 1/);
  assert.equal(await u.count("article"), 0);
  await u.look("undone");
  await u.press("[data-command]");
  await u.see(".notice", "Redid");
  await u.see("#entries table");
  assert.match(await u.control("file/cart.go"), /range prices/);
  await u.send("/diff");
  await u.press(".dialog summary", "Preview");
  await u.see(".dialog ins", "checkout.go");
  await u.look("preview");
  await u.press(".dialog button", "Cancel");
  await u.see(".notice", "modified cart.go");
  await u.idle();
}

async function steersAndAborts(u) {
  await (await u.page.$("#files")).uploadFile(settings.image);
  await u.see("#images img");
  await u.send("Take your time");
  await u.see("#reply strong", "half");
  await u.see("#entries .user img");
  assert.match(await u.control("request"), /\[image image\/png\]/);
  await u.send("Be brief");
  await u.see("#queue", "Be brief");
  await u.look("streaming");

  // The reply ends while the page is away.
  await u.write("half a thought");
  u.relay.cut("down");
  await u.see("#offline");
  await u.look("offline");
  await u.control("release/half");
  await u.pass("brief");
  u.relay.mode = "up";
  await u.see("#entries", "Briefly.");
  await u.idle();
  assert.equal(await u.count(".assistant", "of it and the second half."), 1);
  assert.equal(await u.count(".user", "Be brief"), 1);
  await u.page.reload();
  await u.see("#draft", "half a thought");
  await u.page.$eval("#draft", (draft) => draft.select());

  await u.send("Never end");
  await u.see("#reply", "Still going");
  await u.press("#stop");
  await u.see(".notice", "Stopped.");
  await u.idle();
}

async function sendsOnceThoughTheAnswerIsLost(u) {
  u.relay.mode = "deaf";
  await u.send("Only once");
  await u.pass("once");
  await u.see("#sending", "Only once");
  u.relay.cut("up");
  await u.page.reload();
  await u.see("#entries", "Heard it.");
  await u.page.waitForSelector("#sending:empty");
  await u.idle();
  assert.equal(await u.count(".user", "Only once"), 1);
}

async function changesTheModelAndRunsCommands(u) {
  await u.press("#model");
  await u.see(".dialog .options");
  await u.page.keyboard.sendCharacter("claude-haiku-4-5");
  await u.look("models");
  await u.page.keyboard.press("Enter");
  await u.see("#model", "haiku");
  await u.write("/n");
  await u.see("#commands li", "/new");
  await u.look("commands");
  await u.press("#commands li", "/name");
  await u.send("The cart");
  await u.see("#title", "The cart");
  await u.send("/nme x");
  await u.see("#problem", "no command");
  await u.page.$eval("#draft", (draft) => draft.select());
  await u.send("!echo started; sleep 600");
  await u.see("#calls pre", "started");
  await u.press("#stop");
  await u.see("#entries .shell", "started");
  await u.idle();
}

async function keepsTextAsText(u) {
  await u.send("Show markup " + settings.markup);
  await u.see("#entries", "Shown.");
  await u.send("/name " + settings.markup);
  await u.see("#title", settings.markup);
  for (const place of [".user", ".assistant > .text, .assistant > p", ".card.error pre:last-child"]) {
    await u.see(place, settings.markup);
  }
  assert.equal(await u.count("body script, [onerror], img:not([src^='data:'])"), 0);
  assert.equal(await u.count("#entries a:not([href^=http], .child)"), 0);
  await u.look("markup");
}

async function answersAPlugin(u) {
  await u.idle();
  await u.send("/ask " + settings.markup);
  await u.see(".dialog h2", settings.markup);
  for (const place of ["#facts", "#widgets legend", "#widgets p"]) await u.see(place, settings.markup);
  assert.equal(await u.count("body script, [onerror], img:not([src^='data:'])"), 0);
  assert(await u.page.$eval("#title", (title) => title.getBoundingClientRect().top >= 0), "a status hides the title");
  await u.page.type(".dialog input", "Zoë");
  await u.look("input");
  await u.press(".dialog button", "OK");
  await u.see(".dialog textarea", settings.markup);
  for (const label of ["OK", "Yes", "red"]) await u.press(".dialog button", label);
  await u.see(".notice", "Got");
  assert.equal(await u.count(".notice", "Got Zoë true true true"), 1);
}

async function refusesWithAReason(u) {
  await u.idle();
  await u.send("Empty the cart");
  await u.press(".dialog button", "say why");
  await u.see(".dialog input");
  assert(await u.page.$eval(".dialog input", (input) => input === document.activeElement));
  await u.page.keyboard.sendCharacter("It is needed");
  await u.page.keyboard.press("Enter");
  await u.see("#entries", "Left alone.");
  assert.match(await u.control("request"), /and said: It is needed/);
}

async function startsInATreeAndSwitches(u) {
  await u.showList();
  await u.press("#own-tree");
  await u.press("#start button");
  await u.see("#title", "New session");
  await u.send("In the tree");
  await u.see("#entries", "Written apart.");
  assert.match(await u.control("file/tree.txt"), /not found/);
  await u.idle();
  await u.send("/new Another");
  await u.see("#title", "Another");
  assert.equal(await u.count(".user"), 0);
  await u.showList();
  await u.see("#sessions small", "tree tree-");
}

async function needsACodeThatIsNew(u) {
  await u.visit(u.first);
  await u.see("#logged-out", "smith attach --web");
  await u.look("logged-out");
  await u.page.goto(await u.address("watch"));
  await u.press("#sessions a", "script");
  await u.see("#entries", "Shown.");
  await u.see("#watching");
  assert.equal(await u.count(":is(#composer, #start, #changes, .review):not([hidden])"), 0);
}

async function searchesAnExport(u) {
  await u.page.goto(settings[u.width] + "/export");
  await u.page.type("search input", "answer 7, with CODE");
  await u.see("output", "1 of 1");
  assert.equal(await u.page.evaluate(() => [...CSS.highlights.get("found")][0].toString()), "Answer 7, with code");
  await u.page.$eval("search input", (input) => input.select());
  await u.page.keyboard.sendCharacter('"path": "cart.go"');
  await u.page.keyboard.press("Enter");
  await u.see("output", "2 of 30");
  await u.see(".card[open] pre:last-child", "func Total"); // the call and its result share a card
  await u.look("export");
}

const jobs = [
  logsIn, pagesBackwards, approvesWithTheDiffInView, watchesTheTurn, reviewsUndoesAndRedoes, steersAndAborts,
  sendsOnceThoughTheAnswerIsLost, changesTheModelAndRunsCommands, keepsTextAsText, answersAPlugin, refusesWithAReason,
  startsInATreeAndSwitches, needsACodeThatIsNew, searchesAnExport,
];
const browser = await launch();
const users = ["phone", "desktop"].map((width) => new User(browser, width));
const results = await Promise.allSettled(users.map(async (u) => {
  for (const job of jobs) {
    console.log(u.width, job.name);
    await job(u);
    assert.deepEqual(u.faults, []);
  }
}));
users.forEach((u) => u.close());
await browser.close();
for (const { reason } of results.filter((result) => result.reason)) {
  console.error(reason);
  process.exitCode = 1;
}
