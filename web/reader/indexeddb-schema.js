// What an IndexedDBStore keeps in its database, in version 2.

/** @import {Installed} from './install.js' */
/** @import {Page} from './pages.js' */
import {lastKey} from './pages.js';

/**
 * @typedef {[writer: number, run: number]} RunId
 *
 * @typedef {object} State
 * @property {RunId} live the run that is read. Any other belongs to an install that has not been committed
 * @property {number} writer counts the installs begun; only the latest may write
 * @property {Installed} [installed]
 */

export const VERSION = 2;

/** One State, under this same name. */
export const STATE = 'state';
/** Each Page, under its RunId and its last key. */
export const PAGES = 'pages';
/** Each Segment, under its stream and its first block. */
export const SEGMENTS = 'segments';
/** An InstalledSeed for each stream whose segments began with a seed. */
export const SEEDS = 'seeds';

export const OBJECT_STORES = [STATE, PAGES, SEGMENTS, SEEDS];

/** @type {State} */
export const EMPTY = {live: [0, 0], writer: 0};

// In IndexedDB an array sorts after every string and number.
const HIGHEST = /** @type {IDBValidKey} */ ([]);

/**
 * Returns the keys that start with these parts.
 * @param {IDBValidKey[]} parts
 */
export function under(...parts) {
	return IDBKeyRange.bound(parts, [...parts, HIGHEST]);
}

/**
 * Returns the keys that sort after all that start with these parts.
 * @param {IDBValidKey[]} parts
 */
export function past(...parts) {
	return IDBKeyRange.lowerBound([...parts, HIGHEST]);
}

/**
 * Returns the keys of a run's pages that end strictly between two keys of rows.
 * @param {RunId} run
 * @param {{after: string, before?: IDBValidKey}} keys
 */
export function pagesBetween(run, {after, before = HIGHEST}) {
	return IDBKeyRange.bound([...run, after], [...run, before], true, true);
}

/**
 * @param {IDBObjectStore} objectStore
 * @param {RunId} run
 * @param {Page[]} pages
 */
export function putPages(objectStore, run, pages) {
	for (const page of pages) objectStore.put(page, [...run, lastKey(page)]);
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
export function resultOf(request) {
	return new Promise((resolve, reject) => {
		request.onsuccess = () => resolve(request.result);
		request.onerror = () => reject(request.error);
	});
}
