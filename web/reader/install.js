/** @import {Declaration} from './declaration.js' */
/** @import {Bytes, Patience, Received, Transfer} from './download.js' */
/** @import {Line} from './epochs.js' */
/** @import {Remember} from './notes.js' */
/** @import {Block, Cursor, Head, Mutation, Part} from './snapshot.js' */
import {requireDeclared} from './declaration.js';
import {capped, download, inflate, limitOf} from './download.js';
import {nextTask} from './next-task.js';
import {Refusal} from './refusal.js';
import {Sha256} from './sha256.js';
import {readSnapshot} from './snapshot.js';

/**
 * What a store holds, once a snapshot is whole and has the right hash.
 * @typedef {object} Installed
 * @property {string} stream
 * @property {string} processor
 * @property {string} contentHash
 * @property {number} floor
 * @property {Block} takenAt
 * @property {Cursor} [cursor]
 * @property {string} [index] the location of the index that named it
 * @property {string} [savedAt] its entry's
 * @property {Line} [line] the epoch that it was installed in
 * @property {string} [digest] of its rows, if the manifest gave one
 * @property {boolean} [withdrawn] set by markWithdrawn
 */

/**
 * Where a snapshot goes. After begin come any number of applyBlock, then commit or abort.
 * Any method may return a promise, and the download waits for it.
 * @typedef {object} Store
 * @property {() => Promise<Installed | undefined> | Installed | undefined} installed what was last committed
 * @property {(declarations: Declaration[]) => unknown} begin starts an empty state, to replace the one held
 * @property {(held: Installed) => Promise<boolean> | boolean} [beginPatch] in place of begin, starts from the state
 *   that is held, or returns false if that is not this one. Without it, a store gets only snapshots
 * @property {(block: Block, mutations: Mutation[], lines?: string[]) => unknown} applyBlock ascending. A large block
 *   takes several calls. The lines are the snapshot's own, one for each mutation, and '' for a delete
 * @property {(installed: Installed) => unknown} commit the only call that carries the cursor
 * @property {() => unknown} abort what was applied since begin is not to be trusted
 * @property {(contentHash: string) => unknown} [markWithdrawn] marks what is installed, if it still has that hash
 * @property {Remember} [remember] without it, only the open tab knows of an epoch whose state it could not install
 * @property {(build: Build) => unknown} [select] from now on the other methods are about this build's state
 * @property {boolean} [hidesUncommitted] no row shows before commit. Without it, and with keys, a snapshot is
 *   downloaded whole and checked before begin
 * @property {string | null} [lockName] of the Web Lock for its writes: by default the stream's, and none if null
 */

/**
 * @typedef {{scope: string, stream: string, processor: string, locations: string[], keys?: string[]}} Build
 *   the scope names it
 */
/** @typedef {Received & {rows: number, block?: number}} Progress */

/**
 * @typedef {object} Install
 * @property {string} location of the body
 * @property {{stream: string, processor: string, contentHash: string, savedAt?: string}} entry what the body must be
 * @property {string} [index] the location of the entry's index, for the store to remember
 * @property {Line} [line] likewise
 * @property {string} [digest] likewise
 * @property {Store} store
 * @property {Declaration[]} [declarations] the app's own; without them any are taken
 * @property {number} [finality] refuses a snapshot that a reorg could still undo
 * @property {(progress: Progress) => void} [onProgress]
 */

// After this many milliseconds of work, the page gets a chance to handle input and to paint.
const STRETCH = 20;

/**
 * Streams one body into a store, and commits it only if it is whole and has the
 * entry's content hash. What is wrong with the body is thrown as a Refusal.
 * @param {Install & Transfer & Patience} options
 * @returns {Promise<Installed>}
 */
export async function installSnapshot(options) {
	/** @type {Progress} */
	const progress = {received: 0, rows: 0};
	const body = download(options.location, options, (received) => Object.assign(progress, received));
	const parts = readChecked(body, options.entry.contentHash, options);
	return installParts(parts, (declarations) => options.store.begin(declarations), progress, options);
}

/**
 * Yields the parts of a snapshot or a patch, and then throws a Refusal if it does not have this content hash.
 * @param {AsyncGenerator<Bytes>} body
 * @param {string} contentHash
 * @param {Transfer} transfer
 * @param {{isPatch?: boolean}} [kind]
 */
export async function* readChecked(body, contentHash, transfer, kind) {
	const hash = new Sha256();
	yield* readSnapshot(hashed(capped(inflate(body), 'snapshot', transfer), hash), limitOf('line', transfer), kind);
	requireHash(hash.contentHash(), contentHash);
}

/**
 * Gives a store the parts of a snapshot, or of several patches, and commits them with the last head.
 * @param {AsyncIterable<Part>} parts
 * @param {(declarations: Declaration[]) => unknown} begin
 * @param {Progress} progress
 * @param {Install & Transfer} options
 * @returns {Promise<Installed>}
 */
export async function installParts(parts, begin, progress, options) {
	const {entry, store, signal, onProgress} = options;
	let head = /** @type {Head} */ ({});
	let begun = false;
	let pauseAt = 0;
	try {
		for await (const part of parts) {
			if ('head' in part) {
				head = checkHead(part.head, options);
			} else if ('declarations' in part) {
				if (options.declarations) requireDeclared(part.declarations, options.declarations);
				if (begun) continue;
				begun = true;
				await begin(part.declarations);
			} else {
				await store.applyBlock(part.block, part.mutations, part.lines);
				progress.rows += part.mutations.length;
				progress.block = part.block.number;
			}
			if (performance.now() >= pauseAt) {
				onProgress?.({...progress});
				await nextTask();
				pauseAt = performance.now() + STRETCH;
			}
			signal?.throwIfAborted();
		}
		onProgress?.({...progress});
		signal?.throwIfAborted();
		const {processor, floor, takenAt, cursor} = head;
		/** @type {Installed} */
		const installed = {stream: entry.stream, processor, contentHash: entry.contentHash, floor, takenAt, cursor};
		if (options.index) installed.index = options.index;
		if (entry.savedAt) installed.savedAt = entry.savedAt;
		if (options.line) installed.line = options.line;
		if (options.digest) installed.digest = options.digest;
		await store.commit(installed);
		return installed;
	} catch (error) {
		if (begun) await store.abort();
		throw error;
	}
}

/**
 * Returns a content hash if it is the expected one, and else throws a Refusal.
 * @param {string} actual
 * @param {string} expected
 */
export function requireHash(actual, expected) {
	if (actual !== expected) throw new Refusal('integrity-mismatch', `it hashes to ${actual}, not to ${expected}`);
	return actual;
}

/**
 * @param {AsyncIterable<Bytes>} pieces
 * @param {Sha256} hash
 */
async function* hashed(pieces, hash) {
	for await (const piece of pieces) {
		hash.update(piece);
		yield piece;
	}
}

/**
 * @param {Head} head
 * @param {Install} expected
 */
function checkHead(head, {entry, finality}) {
	if (head.processor !== entry.processor) {
		throw new Refusal('processor-mismatch', `it was made by processor ${head.processor}, not by ${entry.processor}`);
	}
	if (finality === undefined || !head.cursor) return head;
	const latest = latestBlock(head.cursor);
	if (head.takenAt.number > latest - finality) {
		const message = `it was taken at block ${head.takenAt.number}, less than ${finality} below the tip ${latest}`;
		throw new Refusal('inside-reorg-window', message);
	}
	return head;
}

/**
 * @param {Cursor} cursor
 * @returns {number}
 */
function latestBlock(cursor) {
	try {
		return JSON.parse(cursor.value).latestBlock;
	} catch {
		throw new Refusal('unreadable-format', 'its cursor is not JSON');
	}
}
