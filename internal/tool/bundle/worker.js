// Runs in QuickJS. It defines the globals of a web worker that libraries touch as they load. None does any I/O.
// What is not implemented throws when it is used, so that no declaration is made from a wrong answer.

/**
 * What worker.go registers. Bytes travel as hex, and a function that can fail returns its error second.
 * @typedef {object} Go
 * @property {(hex: string, label: string) => [string, string | null]} efgitDecodeText
 * @property {(url: string, base: string) => [string, string | null]} efgitParseURL
 */
const go = /** @type {Go} */ (/** @type {unknown} */ (globalThis));

/** @param {[string, string | null]} result */
function orThrow([value, error]) {
  if (error) throw new TypeError(error);
  return value;
}

// The engine has toHex, toBase64 and fromBase64, which the types of ES2023 lack.
const Bytes = /** @type {any} */ (Uint8Array);

/** @param {ArrayBuffer | ArrayBufferView} data */
const bytesOf = (data) =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);

class TextEncoder {
  encoding = 'utf-8';
  encode(text = '') {
    const bytes = encodeURIComponent(String(text).replace(/\p{Surrogate}/gu, '\ufffd')).match(/%..|./g) ?? [];
    return Uint8Array.from(bytes, (byte) => (byte.length > 1 ? parseInt(byte.slice(1), 16) : byte.charCodeAt(0)));
  }
}

class TextDecoder {
  constructor(label = 'utf-8') {
    this.encoding = label.toLowerCase();
  }
  /** @param {ArrayBuffer | ArrayBufferView} data */
  decode(data = new ArrayBuffer(0)) {
    return orThrow(go.efgitDecodeText(Bytes.from(bytesOf(data)).toHex(), this.encoding));
  }
}

/** @param {string} text */
function btoa(text) {
  const bytes = Array.from(String(text), (character) => character.charCodeAt(0));
  if (bytes.some((byte) => byte > 0xff)) throw new DOMException('btoa takes only Latin-1', 'InvalidCharacterError');
  return Bytes.from(bytes).toBase64();
}

/** @param {string} text */
function atob(text) {
  return Array.from(Bytes.fromBase64(String(text)), (byte) => String.fromCharCode(byte)).join('');
}

/** A URL can be read, and not changed. */
class URL {
  href = '';
  /** @param {unknown} url @param {unknown} base */
  constructor(url, base = '') {
    for (const [part, value] of Object.entries(JSON.parse(orThrow(go.efgitParseURL(String(url), String(base)))))) {
      Object.defineProperty(this, part, {value, writable: false});
    }
  }
  get searchParams() {
    return new URLSearchParams();
  }
  toString() {
    return this.href;
  }
  toJSON() {
    return this.href;
  }
}

class DOMException extends Error {
  constructor(message = '', name = 'Error') {
    super(message);
    this.name = name;
  }
}

/**
 * @param {any} value
 * @param {Map<unknown, unknown>} copies
 * @returns {any}
 */
function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol') {
    throw new DOMException(`a ${typeof value} cannot be cloned`, 'DataCloneError');
  }
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return /** @type {any} */ (value).slice();
  const Kind = [Map, Set, Array].find((kind) => value instanceof kind) ?? Object;
  const copy = new /** @type {any} */ (Kind)();
  copies.set(value, copy);
  if (Kind === Map) {
    for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
  } else if (Kind === Set) {
    for (const item of value) copy.add(clone(item, copies));
  } else {
    for (const [key, item] of Object.entries(value)) copy[key] = clone(item, copies);
  }
  return copy;
}

// Timers run in the order of their times, without waiting.
/** @type {Map<number, {due: number, every?: number, run: () => void}>} */
const timers = new Map();
let clock = 0;
let lastTimer = 0;

/** @param {boolean} repeats */
function timerSetter(repeats) {
  return (/** @type {(...args: unknown[]) => void} */ callback, delay = 0, /** @type {unknown[]} */ ...args) => {
    const wait = Math.max(Number(delay) || 0, 1);
    lastTimer++;
    timers.set(lastTimer, {due: clock + wait, every: repeats ? wait : undefined, run: () => callback(...args)});
    return lastTimer;
  };
}

/** Go calls this while the bundle is still loading. It returns false if there is no timer. */
function efgitRunTimer() {
  const [next] = [...timers].sort(([, a], [, b]) => a.due - b.due);
  if (!next) return false;
  const [id, timer] = next;
  clock = timer.due;
  if (timer.every) timer.due += timer.every;
  else timers.delete(id);
  timer.run();
  return true;
}

/** @param {string} name */
function missing(name) {
  return () => {
    throw new Error(`${name} is used as the bundle loads, and efgit's sandbox does not have it`);
  };
}

/**
 * Returns a class that can be made and extended, and whose methods throw.
 * @param {string} name
 * @param {string} methods separated by spaces
 */
function placeholder(name, methods = '') {
  const Placeholder = class {};
  for (const method of methods.split(' ').filter(Boolean)) {
    Object.defineProperty(Placeholder.prototype, method, {value: missing(`${name}.${method}`), writable: true});
  }
  return Placeholder;
}

/** @param {Record<string, string>} classes the methods of each */
function placeholders(classes) {
  return Object.fromEntries(Object.entries(classes).map(([name, methods]) => [name, placeholder(name, methods)]));
}

/** Nothing happens in the sandbox, so no listener is ever called. */
class EventTarget {
  addEventListener() {}
  removeEventListener() {}
}
Object.assign(EventTarget.prototype, {dispatchEvent: missing('dispatchEvent')});

class AbortSignal extends EventTarget {
  aborted = false;
}

class AbortController {
  signal = new AbortSignal();
  abort = missing('AbortController.abort');
}

// No key that is made here outlives the evaluation, so these bytes need not be secret.
const crypto = {
  /** @param {ArrayBufferView} array */
  getRandomValues(array) {
    bytesOf(array).set(bytesOf(array).map(() => Math.random() * 256));
    return array;
  },
  randomUUID() {
    return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => Math.floor(Math.random() * 16).toString(16));
  },
  subtle: new (placeholder('crypto.subtle', 'digest importKey deriveBits sign verify encrypt decrypt'))(),
};

Object.assign(globalThis, {
  self: globalThis,
  console: new Proxy({}, {get: (own, name) => Reflect.get(own, name) ?? (() => {})}),
  navigator: {userAgent: 'efgit', hardwareConcurrency: 1, language: 'en-US', languages: ['en-US'], onLine: false},
  performance: {timeOrigin: Date.now(), now: () => clock, mark() {}, measure() {}},
  crypto,
  TextEncoder,
  TextDecoder,
  atob,
  btoa,
  URL,
  DOMException,
  EventTarget,
  AbortController,
  AbortSignal,
  addEventListener() {},
  removeEventListener() {},
  structuredClone: (/** @type {unknown} */ value) => clone(value, new Map()),
  queueMicrotask: (/** @type {() => void} */ callback) => void Promise.resolve().then(() => callback()),
  setTimeout: timerSetter(false),
  setInterval: timerSetter(true),
  clearTimeout: (/** @type {number} */ id) => void timers.delete(id),
  clearInterval: (/** @type {number} */ id) => void timers.delete(id),
  efgitRunTimer,
  fetch: async () => missing('fetch')(),
  ...placeholders({
    Blob: 'arrayBuffer slice text',
    CustomEvent: '',
    Event: '',
    Headers: 'append get has set',
    ReadableStream: 'getReader pipeThrough pipeTo',
    Request: '',
    Response: 'arrayBuffer json text',
    TransformStream: '',
    URLSearchParams: 'get has set append toString',
    WebSocket: 'close send',
    WritableStream: 'getWriter',
  }),
  Intl: placeholders({
    Collator: 'compare resolvedOptions',
    DateTimeFormat: 'format formatToParts resolvedOptions',
    ListFormat: 'format',
    NumberFormat: 'format formatToParts resolvedOptions',
    PluralRules: 'select',
    RelativeTimeFormat: 'format',
    Segmenter: 'segment',
  }),
});

export {};
