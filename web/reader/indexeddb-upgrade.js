// Version 1 had a record for each row, under its entity and id, in one of two object stores that took turns.
// Version 2 had today's pages, and one state for all builds.
// An upgrade is one transaction, so a tab that closes during it leaves the old version whole.

/** @import {RunId} from './indexeddb-schema.js' */
/** @import {Segment} from './seed.js' */
import {
	EMPTY,
	OBJECT_STORES,
	PAGES,
	past,
	putPages,
	resultOf,
	SEEDS,
	SEGMENTS,
	STATE,
	VERSION,
} from './indexeddb-schema.js';
import {UNNAMED} from './indexeddb-slots.js';
import {keyedRows, toPages} from './pages.js';

const OLD_ROWS = ['rows0', 'rows1'];
/** @type {RunId} */
const COPIED = [0, 0];
const ROWS_AT_ONCE = 2000;

/**
 * Opens a store's database, which it makes or upgrades if need be.
 * @param {string} name
 * @returns {Promise<IDBDatabase>}
 */
export function openDatabase(name) {
	return new Promise((resolve, reject) => {
		const request = indexedDB.open(name, VERSION);
		request.onupgradeneeded = ({oldVersion}) => {
			const transaction = /** @type {IDBTransaction} */ (request.transaction);
			upgrade(transaction, oldVersion).catch((error) => {
				reject(error);
				// A request that failed has aborted the transaction already.
				if (!transaction.error) transaction.abort();
			});
		};
		resultOf(request).then(resolve, reject);
	});
}

/**
 * It may await only this transaction's requests. Any other wait would let the transaction commit.
 * @param {IDBTransaction} transaction
 * @param {number} oldVersion
 */
async function upgrade(transaction, oldVersion) {
	const database = transaction.db;
	for (const name of OBJECT_STORES) {
		if (!database.objectStoreNames.contains(name)) database.createObjectStore(name);
	}
	if (oldVersion === 0) return;

	const state = transaction.objectStore(STATE);
	let {live, writer = 0, installed} = (await resultOf(state.get(STATE))) ?? {};
	if (oldVersion === 1) {
		await copyRows(transaction.objectStore(OLD_ROWS[live ?? 0]), transaction.objectStore(PAGES));
		await describeSeeds(transaction.objectStore(SEGMENTS), transaction.objectStore(SEEDS));
		for (const name of OLD_ROWS) database.deleteObjectStore(name);
		[live, writer] = [COPIED, 0];
	}
	state.put({...EMPTY, writer, slots: {[UNNAMED]: {live, installed, usedAt: Date.now()}}}, STATE);
}

/**
 * The old keys sort as the new ones do, so the rows need no sorting.
 * @param {IDBObjectStore} oldRows
 * @param {IDBObjectStore} pages
 */
async function copyRows(oldRows, pages) {
	let unread = null;
	for (;;) {
		/** @type {[any[], any[]]} */
		const [keys, rows] = await Promise.all([
			resultOf(oldRows.getAllKeys(unread, ROWS_AT_ONCE)),
			resultOf(oldRows.getAll(unread, ROWS_AT_ONCE)),
		]);
		if (keys.length === 0) return;
		const sorted = keyedRows(keys.map(([entity, ...id], i) => ({entity, id, row: rows[i]})));
		putPages(pages, COPIED, toPages(sorted));
		unread = IDBKeyRange.lowerBound(keys.at(-1), true);
	}
}

/**
 * Version 1 kept neither a seed's content hash nor its cut. But each segment has the tip at which the seed was made.
 * @param {IDBObjectStore} segments
 * @param {IDBObjectStore} seeds
 */
async function describeSeeds(segments, seeds) {
	let cursor = await resultOf(segments.openCursor());
	while (cursor) {
		const [stream] = /** @type {[string, number]} */ (cursor.key);
		const first = /** @type {Segment} */ (cursor.value);
		seeds.put({tip: first.latestBlock}, stream);
		cursor = await resultOf(segments.openCursor(past(stream)));
	}
}
