// What an IndexedDBStore keeps in its database, in version 3.

/** @import {Declaration} from './declaration.js' */
/** @import {Installed} from './install.js' */
/** @import {Page} from './pages.js' */
import {lastKey} from './pages.js';

/**
 * @typedef {[writer: number, run: number]} RunId
 *
 * @typedef {object} Slot
 * @property {number} usedAt
 * @property {RunId} [live] the run that is read, which other slots may share
 * @property {RunId} [overlay] what patches have changed since, deletes included
 * @property {number} [liveBytes] the size of the live run
 * @property {number} [overlayBytes] and that of the overlay
 * @property {Installed} [installed]
 * @property {Declaration[]} [declarations] by which those runs' lines are read
 * @property {number} [writer] the install that has begun. Only the latest may write
 */

/**
 * @typedef {object} State
 * @property {Record<string, Slot>} slots by the scope of their builds
 * @property {string} latest the slot that was used last
 * @property {number} writer the last that any install was given
 */

export const VERSION = 3;

/** One State, under this same name, and each note under [NOTE, its name]. */
export const STATE = 'state';
export const NOTE = 'note';
/** Each Page, under its RunId and its last key. */
export const PAGES = 'pages';
/** Each Segment, under its stream and its first block. */
export const SEGMENTS = 'segments';
/** An InstalledSeed for each stream whose segments began with a seed. */
export const SEEDS = 'seeds';

export const OBJECT_STORES = [STATE, PAGES, SEGMENTS, SEEDS];

/** @type {State} */
export const EMPTY = {slots: {}, latest: '', writer: 0};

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
 * Returns the keys of a run's pages that end after a row's key, or also at it.
 * @param {RunId} run
 * @param {string} key
 * @param {{orAt: boolean}} options
 */
export function pagesAfter(run, key, {orAt}) {
	return IDBKeyRange.bound([...run, key], [...run, HIGHEST], !orAt);
}

/**
 * Deletes every page whose key begins in none of these ways.
 * @param {IDBObjectStore} pages
 * @param {IDBValidKey[][]} starts in order
 */
export function keepOnly(pages, starts) {
	/** @type {IDBValidKey} */
	let from = [];
	for (const start of starts) {
		if (indexedDB.cmp(from, start) < 0) pages.delete(IDBKeyRange.bound(from, start));
		from = [...start, HIGHEST];
	}
	pages.delete(IDBKeyRange.lowerBound(from));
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
