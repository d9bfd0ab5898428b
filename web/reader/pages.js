// IndexedDB takes about as long to write a record of a thousand rows as a record of one.
// So rows are stored in pages, each a stretch of one entity in the order of its ids.
// A row is a line of bytes there. Bytes are outside the heap, and pass through a sort without being parsed.

/** @import {Mutation} from './snapshot.js' */
import {rowToText} from './row-text.js';

/**
 * @typedef {{keys: string[], lines: Uint8Array}} Page a line for each key: that row's text, or none for a delete
 * @typedef {{from: string, before: string}} Keys those from the first text on, and before the second
 * @typedef {{key: string, lines: Uint8Array, start: number, end: number}} KeyedRow its line is a range of those bytes
 * @typedef {{key: string, text: string}} Line its text is empty for a delete
 */

// Chromium keeps a record of more than 64 KiB in a file of its own, and spends far less on writing and deleting those.
const PAGE_BYTES = 600_000;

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
 * Returns the keys of an entity's rows whose ids begin with these columns.
 * @param {string} entity
 * @param {string[]} [prefix]
 * @returns {Keys}
 */
export function keysUnder(entity, prefix = []) {
	const from = rowKey(entity, prefix);
	return {from, before: `${from}\x01`};
}

/**
 * @param {Mutation[]} mutations
 * @param {string[]} [texts] the snapshot's own lines, which cost nothing to make
 */
export function keyedRows(mutations, texts = mutations.map(({row}) => (row ? rowToText(row) : ''))) {
	const keys = mutations.map(({entity, id}) => rowKey(entity, id));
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
 * @param {number} [pageBytes]
 */
export function toPages(sorted, pageBytes = PAGE_BYTES) {
	/** @type {Page[]} */
	const pages = [];
	let first = 0;
	while (first < sorted.length) {
		const rows = sorted.slice(first, endOfPage(sorted, first, pageBytes));
		pages.push(toPage(rows));
		first += rows.length;
	}
	return pages;
}

/**
 * @param {KeyedRow[]} sorted
 * @param {number} first the index of the page's first row
 * @param {number} pageBytes
 */
function endOfPage(sorted, first, pageBytes) {
	const [entity] = sorted[first].key.split('\0', 1);
	const {before} = keysUnder(entity);
	let end = first;
	let bytes = 0;
	while (end < sorted.length && bytes < pageBytes && sorted[end].key < before) {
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
 * Returns the lines of a page: all, or those with some keys.
 * @param {Page} page
 * @param {Keys} [keys]
 * @returns {Line[]}
 */
export function linesOf(page, keys) {
	const wanted = fromPage(page).filter(({key}) => !keys || (key >= keys.from && key < keys.before));
	if (wanted.length === 0) return [];
	const joined = decoder.decode(page.lines.subarray(wanted[0].start, wanted[wanted.length - 1].end));
	return joined.split('\n', wanted.length).map((text, i) => ({key: wanted[i].key, text}));
}

/**
 * A page is stored under its last key, so the first page at or after a key is the one that may hold it.
 * @param {Page} page
 */
export function lastKey({keys}) {
	return keys[keys.length - 1];
}
