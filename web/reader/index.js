// The reader's side of an etherfold publication, for a page or a worker.
// `watch` and `start` do it all. The other functions are their steps, for an app that wants only some.

export {loadBundle} from './bundle.js';
export {generationDigest, identifyStream} from './identity.js';
export {IndexedDBStore} from './indexeddb-store.js';
export {installSnapshot} from './install.js';
export {MemoryStore} from './memory-store.js';
export {findGeneration, readIndex, resolveBody} from './publication.js';
export {Refusal} from './refusal.js';
export {installSeed} from './seed.js';
export {start} from './start.js';
export {watch} from './watch.js';
export {isWithdrawn} from './withdrawals.js';

/**
 * @typedef {import('./config.js').StreamConfig} StreamConfig
 * @typedef {import('./declaration.js').Declaration} Declaration
 * @typedef {import('./declaration.js').Row} Row
 * @typedef {import('./install.js').Installed} Installed
 * @typedef {import('./install.js').Store} Store
 * @typedef {import('./patches.js').Changes} Changes
 * @typedef {import('./publication.js').Index} Index
 * @typedef {import('./seed.js').InstalledSeed} InstalledSeed
 * @typedef {import('./seed.js').Segment} Segment
 * @typedef {import('./seed.js').StreamStore} StreamStore
 * @typedef {import('./snapshot.js').Block} Block
 * @typedef {import('./snapshot.js').Mutation} Mutation
 * @typedef {import('./source.js').Source} Source
 * @typedef {import('./status.js').Status} Status
 * @typedef {import('./watch.js').View} View
 * @typedef {import('./watch.js').Watching} Watching
 */
