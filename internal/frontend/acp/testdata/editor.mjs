// An editor, made of the protocol's own client. It prints a line for all that it sees.
// Arguments: the client's package, a directory, and the agent's command line.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";

const [sdk, cwd, command, ...args] = process.argv.slice(2);
const { client, methods, ndJsonStream } = await import(`${sdk}/dist/v1/stable/acp.js`);

function describe(update) {
  const contents = [update.content ?? []].flat().map((item) =>
    item.type === "diff" ? `diff ${JSON.stringify(item.oldText)} ${JSON.stringify(item.newText)}` : (item.content ?? item).text);
  const commands = update.availableCommands?.some(({ name }) => name === "mcp") ? "/mcp" : undefined;
  return [update.sessionUpdate, update.kind, update.title, update.status, commands, ...contents].filter(Boolean).join(" ").replaceAll("\n", "|");
}

async function visit(work) {
  const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = new Promise((resolve) => agent.on("exit", resolve));
  let onUpdate = () => {};
  await client({ name: "editor" })
    .onNotification(methods.client.session.update, ({ params }) => {
      console.log(describe(params.update));
      onUpdate(params.update);
    })
    .onRequest(methods.client.session.requestPermission, ({ params }) => {
      console.log("permission", params.toolCall.title, params.options.map(({ kind }) => kind).join());
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .connectWith(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (peer) => {
      await peer.request(methods.agent.initialize, { protocolVersion: 1, clientCapabilities: {} });
      await work(peer, (handler) => (onUpdate = handler));
    });
  agent.stdin.end();
  console.log("exit", await exited);
}

let sessionId;
async function prompt(peer, text) {
  const { stopReason } = await peer.request(methods.agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
  console.log("stop", stopReason);
}

await visit(async (peer, watch) => {
  ({ sessionId } = await peer.request(methods.agent.session.new, { cwd, mcpServers: [] }));
  await prompt(peer, "change it");
  await prompt(peer, "/mcp");
  watch((update) => update.content?.text?.includes("Slowly") && peer.notify(methods.agent.session.cancel, { sessionId }));
  await prompt(peer, "take long");
});
await visit(async (peer) => {
  await peer.request(methods.agent.session.load, { sessionId, cwd, mcpServers: [] });
  console.log("loaded");
  await prompt(peer, "again");
});
