// Searching and sorting rows, each of which is the JSON text of its cells.

/** @import {Cell} from './versions.js' */

/**
 * Returns the rows that have the text in some cell, in either case.
 * @param {string[]} rows
 * @param {string} search
 */
export function matching(rows, search) {
	const needle = search.toLowerCase();
	if (needle === '') return rows;
	const escaped = JSON.stringify(needle).slice(1, -1);
	/** @param {Cell} cell */
	const matches = (cell) => String(cell).toLowerCase().includes(needle);
	// The first test is quick, and may also match JSON's own punctuation.
	return rows.filter((row) => row.toLowerCase().includes(escaped) && JSON.parse(row).some(matches));
}

/**
 * Returns the rows whose id is exactly this. Commas part the columns of an id, and the last ones may be left out.
 * @param {string[]} rows
 * @param {number} ids how many columns the id has
 * @param {string} search
 */
export function withId(rows, ids, search) {
	if (search === '') return rows;
	const parts = search.split(',').map((part) => idText(part.trim()));
	const whole = idText(search);
	return rows.filter((row) => {
		const id = JSON.parse(row).slice(0, ids).map(idText);
		return id[0] === whole || parts.every((part, i) => part === id[i]);
	});
}

/**
 * Wallets write an address in mixed case, so the case of hex does not count.
 * @param {Cell} cell
 */
function idText(cell) {
	const text = String(cell);
	return /^0x[\da-f]+$/i.test(text) ? text.toLowerCase() : text;
}

/**
 * Sorts by one column: nulls, then numbers by their values, then text.
 * @param {string[]} rows
 * @param {number} column
 * @param {boolean} descending
 */
export function sorted(rows, column, descending) {
	const keyed = rows.map((row) => ({row, ...sortKey(JSON.parse(row)[column])}));
	const sign = descending ? -1 : 1;
	keyed.sort((a, b) => sign * (a.rank - b.rank || Number(a.key > b.key) - Number(a.key < b.key)));
	return keyed.map(({row}) => row);
}

/**
 * An id and a u256 are text, even when they are numbers.
 * @param {Cell} cell
 * @returns {{rank: number, key: number | bigint | string}}
 */
function sortKey(cell) {
	if (cell === null) return {rank: 0, key: 0};
	if (typeof cell === 'number') return {rank: 1, key: cell};
	return /^-?\d{1,100}$/.test(cell) ? {rank: 1, key: BigInt(cell)} : {rank: 2, key: cell};
}
