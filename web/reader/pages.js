// IndexedDB takes about as long to write a record of a thousand rows as a record of one.
// So rows are stored in pages, each a stretch of one entity in the order of its ids.
// A row is a line of bytes there. Bytes are outside the heap, and pass through a sort without being parsed.

/** @import {Mutation} from './snapshot.js' */
import {rowFromText, rowToText} from './row-text.js';

/**
 * @typedef {{keys: string[], lines: Uint8Array}} Page a line for each key: that row's text, or none for a delete
 * @typedef {{key: string, lines: Uint8Array, start: number, end: number}} KeyedRow its line is a range of those bytes
 */

// Chromium keeps a record of more than 64 KiB in a file of its own, and spends far less on writing and deleting those.
const PAGE_BYTES = 250_000;

// About what a row takes in the heap, beside its key.
const ROW_BYTES = 50;

const NEWLINE = 0x0a;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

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

/** @param {Mutation[]} mutations */
export function keyedRows(mutations) {
	const keys = mutations.map(({entity, id}) => rowKey(entity, id));
	const texts = mutations.map(({row}) => (row ? rowToText(row) : ''));
	return fromPage({keys, lines: encoder.encode(`${texts.join('\n')}\n`)});
}

/** @param {KeyedRow} row */
export function isDelete({lines, start}) {
	return lines[start] === NEWLINE;
}

/** @param {KeyedRow} row */
export function sizeOf({key, start, end}) {
	return ROW_BYTES + key.length + (end - start);
}

/**
 * Cuts sorted rows into pages.
 * @param {KeyedRow[]} sorted
 */
export function toPages(sorted) {
	/** @type {Page[]} */
	const pages = [];
	let first = 0;
	while (first < sorted.length) {
		const rows = sorted.slice(first, endOfPage(sorted, first));
		pages.push(toPage(rows));
		first += rows.length;
	}
	return pages;
}

/**
 * @param {KeyedRow[]} sorted
 * @param {number} first the index of the page's first row
 */
function endOfPage(sorted, first) {
	const [entity] = sorted[first].key.split('\0', 1);
	const {before} = keysOfEntity(entity);
	let end = first;
	let bytes = 0;
	while (end < sorted.length && bytes < PAGE_BYTES && sorted[end].key < before) {
		bytes += sizeOf(sorted[end]);
		end++;
	}
	return end;
}

/**
 * @param {KeyedRow[]} rows
 * @returns {Page}
 */
function toPage(rows) {
	const joined = new Uint8Array(rows.reduce((size, {start, end}) => size + end - start, 0));
	let at = 0;
	for (const {lines, start, end} of rows) {
		joined.set(lines.subarray(start, end), at);
		at += end - start;
	}
	return {keys: rows.map(({key}) => key), lines: joined};
}

/**
 * @param {Page} page
 * @returns {KeyedRow[]}
 */
export function fromPage({keys, lines}) {
	let end = 0;
	return keys.map((key) => {
		const start = end;
		end = lines.indexOf(NEWLINE, start) + 1;
		return {key, lines, start, end};
	});
}

/**
 * Returns the rows of a page that has no deletes.
 * @param {Page} page
 */
export function rowsOf({keys, lines}) {
	return decoder.decode(lines).split('\n', keys.length).map(rowFromText);
}

/**
 * Finds one row in a page that has no deletes.
 * @param {Page} page
 * @param {string} key
 */
export function rowIn(page, key) {
	const found = fromPage(page).find((row) => row.key === key);
	return found && rowFromText(decoder.decode(page.lines.subarray(found.start, found.end)));
}

/**
 * A page is stored under its last key, so the first page at or after a key is the one that may hold it.
 * @param {Page} page
 */
export function lastKey({keys}) {
	return keys[keys.length - 1];
}
