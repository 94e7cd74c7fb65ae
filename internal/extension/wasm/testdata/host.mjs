// Runs the probe through the bindings that jco has made in a folder, and prints what it asks.
import { readFile } from "node:fs/promises";

const dir = process.argv[2];
const show = ({ tag, val }) => (val === undefined ? tag : `${tag}=${tag === "text" ? Buffer.from(val) : val}`);
const text = (value) => ({ tag: "text", val: Buffer.from(value) });

class Scope {
  invoke(entry, args) {
    console.log(entry, ...args.map(show));
    if (entry === "try") throw { tag: "failure", val: "no such luck" };
    return [{ tag: "nothing" }];
  }
}

const { instantiate } = await import(`${dir}/probe.js`);
const guest = await instantiate(async (name) => WebAssembly.compile(await readFile(`${dir}/${name}`)), {
  "smith:plugin/host": { Scope },
});

guest.load(new Scope());
const list = [{ tag: "items", val: 3 }, { tag: "nothing" }, { tag: "boolean", val: true }, { tag: "number", val: 2.5 }];
const args = [{ tag: "fields", val: 1 }, text("do"), { tag: "items", val: 4 }, text("invoke"), text("try"), ...list, text("CTX")];
try {
  guest.call(new Scope(), 2, [...args, { tag: "context", val: 9 }]);
} catch ({ payload }) {
  console.log(`${payload.tag}: ${payload.val}`);
}
