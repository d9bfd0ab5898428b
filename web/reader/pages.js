// IndexedDB takes about as long to write a record of hundreds of rows as a record of one.
// So rows are stored in pages, each a stretch of one entity in the order of its ids.

/** @import {Row} from './declaration.js' */

/**
 * @typedef {{key: string, row: Row | null}} KeyedRow a null row is a delete
 * @typedef {{keys: string[], rows: (Row | null)[]}} Page
 */

// Chromium keeps a record of more than 64 KiB in a file of its own, which is slower to write and to read.
const PAGE_BYTES = 40_000;

const VALUE_BYTES = 12;

/**
 * Returns a text that sorts by entity, and then by each column of the id.
 * That holds because NUL sorts first, and no name or id has one.
 * @param {string} entity
 * @param {string[]} id
 */
export function rowKey(entity, id) {
	return [entity, ...id].join('\0');
}

/**
 * Returns two texts between which lie the keys of one entity, and no others.
 * @param {string} entity
 */
export function keysOfEntity(entity) {
	return {after: entity, before: `${entity}\x01`};
}

/**
 * Estimates the bytes that a row takes in a page.
 * @param {KeyedRow} keyed
 */
export function sizeOf({key, row}) {
	let size = VALUE_BYTES + key.length;
	for (const column in row) {
		const value = row[column];
		size += VALUE_BYTES + column.length;
		if (typeof value === 'string' || value instanceof Uint8Array) size += value.length;
	}
	return size;
}

/**
 * Cuts sorted rows into pages.
 * @param {KeyedRow[]} sorted
 */
export function toPages(sorted) {
	/** @type {Page[]} */
	const pages = [];
	let room = 0;
	let entityEnds = '';
	for (const keyed of sorted) {
		const {key, row} = keyed;
		if (room <= 0 || key >= entityEnds) {
			pages.push({keys: [], rows: []});
			room = PAGE_BYTES;
			entityEnds = keysOfEntity(key.split('\0', 1)[0]).before;
		}
		const page = pages[pages.length - 1];
		page.keys.push(key);
		page.rows.push(row);
		room -= sizeOf(keyed);
	}
	return pages;
}

/** @param {Page[]} pages */
export function fromPages(pages) {
	/** @type {KeyedRow[]} */
	const sorted = [];
	for (const {keys, rows} of pages) {
		for (let i = 0; i < keys.length; i++) sorted.push({key: keys[i], row: rows[i]});
	}
	return sorted;
}

/**
 * A page is stored under its last key, so the first page at or after a key is the one that may hold it.
 * @param {Page} page
 */
export function lastKey({keys}) {
	return keys[keys.length - 1];
}
