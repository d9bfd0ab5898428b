// Runs in QuickJS. It defines the globals that bundles touch as they load, loads one, and reports to Go.

/**
 * @typedef {object} Go
 * @property {(hex: string) => string} efgitDecode
 * @property {(outcome: 'entities' | 'unreadable' | 'not-a-processor', text: string) => void} efgitReport
 */
const {efgitDecode: decode, efgitReport: report} = /** @type {Go} */ (/** @type {unknown} */ (globalThis));
const {stringify} = JSON;
const loneSurrogate = /\p{Surrogate}/gu;

Object.assign(globalThis, {
  console: new Proxy({}, {get: (own, name) => Reflect.get(own, name) ?? (() => {})}),
  TextEncoder: class {
    encoding = 'utf-8';
    encode(text = '') {
      const bytes = encodeURIComponent(String(text).replace(loneSurrogate, '\ufffd')).match(/%..|./g) ?? [];
      return Uint8Array.from(bytes, (byte) => (byte.length > 1 ? parseInt(byte.slice(1), 16) : byte.charCodeAt(0)));
    }
  },
  TextDecoder: class {
    encoding = 'utf-8';
    /** @param {ArrayBuffer | ArrayBufferView} data */
    decode(data = new ArrayBuffer(0)) {
      const bytes = ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);
      return decode(Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join(''));
    }
  },
});

/** @param {{createProcessor?: any}} exported */
function entitiesOf({createProcessor}) {
  if (createProcessor === undefined) throw 'it has no export named createProcessor';
  const processor = typeof createProcessor === 'function' ? createProcessor() : createProcessor;
  if (!processor || typeof processor !== 'object') throw `createProcessor gave ${String(processor)}`;
  if ('kind' in processor) throw 'createProcessor gave an object with a kind, which is a wrapper and not the processor itself';
  if (!Array.isArray(processor.entities)) throw 'what createProcessor gave has no list of entities';
  // JSON would silently drop a field whose type is undefined.
  const defined = (/** @type {string} */ _, /** @type {unknown} */ value) => value ?? null;
  return stringify(processor.entities.map(({name, id, fields, parent} = /** @type {any} */ ({})) => ({name, id, fields, parent})), defined);
}

/** @param {string} name */
async function load(name) {
  /** @type {'unreadable' | 'not-a-processor'} */
  let fault = 'unreadable';
  try {
    const exported = await import(name);
    fault = 'not-a-processor';
    report('entities', entitiesOf(exported));
  } catch (error) {
    report(fault, String(error));
  }
}

load('efgit:bundle');
