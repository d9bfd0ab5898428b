// A row as one line of JSON, from which it comes back exactly.
// The line is the snapshot's own list of values, or an object if the row came without its line.

/** @import {Declaration, Row, Value} from './declaration.js' */
import {parseRow} from './declaration.js';
import {fromHex, toHex} from './hex.js';

/** @param {Row} row */
export function rowToText(row) {
	/** @type {Record<string, unknown>} */
	const plain = {};
	for (const column in row) plain[column] = toPlain(row[column]);
	return JSON.stringify(plain);
}

/**
 * @param {string} text
 * @param {Declaration} [declaration] of its entity
 * @returns {Row}
 */
export function rowFromText(text, declaration) {
	const row = JSON.parse(text);
	if (declaration && Array.isArray(row)) return parseRow(declaration, row);
	for (const column in row) {
		if (Array.isArray(row[column])) row[column] = fromTagged(row[column]);
	}
	return row;
}

/**
 * A value that JSON would lose becomes a pair of a tag and a text. A list is tagged too, so that it is not taken for one.
 * @param {Value} value
 */
function toPlain(value) {
	if (typeof value === 'bigint') return ['bigint', String(value)];
	if (value instanceof Uint8Array) return ['bytes', toHex(value)];
	if (Object.is(value, -0)) return ['number', '-0'];
	if (typeof value === 'number' && !Number.isFinite(value)) return ['number', String(value)];
	return Array.isArray(value) ? ['list', value] : value;
}

/** @param {any[]} tagged */
function fromTagged([tag, value]) {
	if (tag === 'bigint') return BigInt(value);
	if (tag === 'bytes') return fromHex(value);
	return tag === 'number' ? Number(value) : value;
}
