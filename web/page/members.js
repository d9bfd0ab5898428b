// A site's files are someone else's data. These give a member the type that the page expects, whatever it held.

import {isObject} from '../reader/json.js';

/** @param {unknown} value */
export const text = (value) => (typeof value === 'string' ? value : '');

/** @param {unknown} value */
export const integer = (value) => (Number.isSafeInteger(value) ? Number(value) : Number.NaN);

/** @param {unknown} value */
export const time = (value) => Date.parse(text(value));

/** @type {(value: unknown) => any[]} */
export const list = (value) => (Array.isArray(value) ? value : []);

/** @type {(value: unknown) => [string, any][]} */
export const pairs = (value) => (isObject(value) ? Object.entries(value) : []);
