import {isObject} from './json.js';
import {Sha256} from './sha256.js';

/**
 * Returns the text that etherfold hashes a value by.
 * @param {unknown} value
 * @returns {string}
 */
export function canonical(value) {
	if (typeof value === 'string') return value;
	// This removes the spaces inside strings too. Tabs and line breaks stay, because stringify has escaped them.
	return JSON.stringify(sortedPairs(value)).replace(/\s+/g, '');
}

/**
 * @param {unknown} value
 * @returns {unknown}
 */
function sortedPairs(value) {
	if (Array.isArray(value)) return value.map(sortedPairs);
	if (!isObject(value)) return value;
	const keys = Object.keys(value).filter((key) => value[key] !== undefined);
	return keys.sort().map((key) => [key, sortedPairs(value[key])]);
}

/**
 * Returns the short hash that names a source's parts and a stream config.
 * @param {unknown} value
 */
export function simpleHash(value) {
	const text = canonical(value);
	let hash = 0;
	for (let i = 0; i < text.length; i++) hash = (Math.imul(31, hash) + text.charCodeAt(i)) >>> 0;
	return `h${hash.toString(36)}`;
}

/**
 * Returns the 128-bit digest that names a stream or a generation.
 * @param {unknown} value
 */
export function digest(value) {
	return new Sha256()
		.update(new TextEncoder().encode(canonical(value)))
		.hex()
		.slice(0, 32);
}

/**
 * Orders strings by UTF-16 code unit, whatever the locale.
 * @param {string} a
 * @param {string} b
 */
export function byCodeUnit(a, b) {
	if (a < b) return -1;
	return a === b ? 0 : 1;
}
