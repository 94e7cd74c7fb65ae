// The connection to the server, which comes back by itself. connection.go has the same types.

/**
 * @typedef {object} State
 * @property {string} session
 * @property {string} title
 * @property {string} model
 * @property {object} cursor
 * @property {string} leaf
 * @property {boolean} busy
 * @property {boolean} readOnly
 */
/** @typedef {{html: string, follows?: boolean, earlier?: string}} Batch */
/** @typedef {{id?: string, html: string}} Notice */
/**
 * @typedef {object} Message
 * @property {"full" | "watch" | "none"} [access]
 * @property {boolean} [single]
 * @property {number} [reply]
 * @property {unknown} [value]
 * @property {string} [error]
 * @property {State} [state]
 * @property {Batch} [entries]
 * @property {Notice[]} [notices]
 * @property {string} [draft]
 * @property {Record<string, (string | number)[]>} [regions]
 */
/** @typedef {{hello(): object, receive(message: Message): void, lost(): void}} Listener */

// The server speaks every two seconds. A connection that a sleep has broken may never say so itself.
const SILENCE_MS = 15_000;
const LONGEST_PAUSE_MS = 5_000;

/** The error of a request that may or may not have reached the server. */
export class Lost extends Error {
  message = "There is no connection to smith. Try again when it is back.";
}

/** @type {WebSocket | undefined} */
let socket;
/** @type {Listener | undefined} */
let listener;
/** @type {Map<number, {resolve(value: unknown): void, reject(error: Error): void}>} */
const waiting = new Map();
let lastId = 0;
let failures = 0;
let timer = 0;
let heardAt = 0;

/** @param {Listener} to */
export function connect(to) {
  disconnect();
  listener = to;
  const own = (socket = new WebSocket(location.origin.replace("http", "ws") + "/connect"));
  expectMore();
  own.onopen = () => own.send(JSON.stringify(to.hello()));
  own.onclose = retry;
  own.onmessage = (event) => {
    expectMore();
    /** @type {Message} */
    const message = JSON.parse(event.data);
    if (message.state || message.regions) failures = 0;
    if (!message.reply) return to.receive(message);
    if (message.error) waiting.get(message.reply)?.reject(new Error(message.error));
    else waiting.get(message.reply)?.resolve(message.value);
    waiting.delete(message.reply);
  };
}

export function disconnect() {
  clearTimeout(timer);
  if (socket) socket.onopen = socket.onclose = socket.onmessage = null;
  socket?.close();
  socket = listener = undefined;
  for (const { reject } of waiting.values()) reject(new Lost());
  waiting.clear();
}

function expectMore() {
  clearTimeout(timer);
  heardAt = Date.now();
  timer = setTimeout(retry, SILENCE_MS);
}

function retry() {
  const to = listener;
  if (!to) return;
  disconnect();
  listener = to;
  if (failures > 0) to.lost(); // a connection that is back at once is not worth a word
  timer = setTimeout(() => connect(to), Math.min(100 * 2 ** failures++, LONGEST_PAUSE_MS));
}

// Timers stand still during a sleep.
function wake() {
  if (listener && !document.hidden && (!socket || Date.now() - heardAt > LONGEST_PAUSE_MS)) connect(listener);
}
addEventListener("online", wake);
document.addEventListener("visibilitychange", wake);

export function isConnected() {
  return socket?.readyState === WebSocket.OPEN;
}

/**
 * @param {string} type
 * @param {object} [fields]
 * @returns {Promise<any>}
 */
export function request(type, fields) {
  return new Promise((resolve, reject) => {
    if (!socket || !isConnected()) return reject(new Lost());
    waiting.set(++lastId, { resolve, reject });
    socket.send(JSON.stringify({ ...fields, id: lastId, type }));
  });
}
