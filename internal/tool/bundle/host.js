// Runs in QuickJS. It loads a bundle, and reports to Go.

/**
 * @typedef {object} Go
 * @property {(outcome: 'entities' | 'unreadable' | 'not-a-processor', text: string) => void} efgitReport
 */
const {efgitReport: report} = /** @type {Go} */ (/** @type {unknown} */ (globalThis));
const {stringify} = JSON;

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
    // QuickJS throws null when it has no room left for an error.
    report(fault, error === null ? 'out of memory' : String(error));
  }
}

load('efgit:bundle');
