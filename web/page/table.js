/** @import {Child} from './dom.js' */
/** @import {Cell, Column} from './versions.js' */
import {fill, h} from './dom.js';

/** @typedef {{column: string, descending: boolean, choose: (column: string) => void}} Sorting */

const NUMERIC = new Set(['integer', 'real', 'u256']);

// Characters of a cell. Laying out a value of megabytes would freeze the page.
const LONGEST = 1000;

/**
 * Returns the box that a table scrolls in, by touch or by keyboard.
 * @param {string} label
 */
export const tableBox = (label) => h('div', {class: 'scroll', role: 'region', 'aria-label': label, tabindex: 0});

/**
 * @param {HTMLElement} box
 * @param {Pick<Column, 'name' | 'type'>[]} columns
 * @param {(Child | Child[])[][]} rows
 * @param {Sorting} [sorting] makes each heading a button
 */
export function showTable(box, columns, rows, sorting) {
	const focused = Array.from(box.querySelectorAll('button')).findIndex((button) => button.matches(':focus'));
	const classes = columns.map(({type}) => (NUMERIC.has(type) ? 'numeric' : undefined));
	const headings = columns.map((column, i) => heading(column, classes[i], sorting));
	/** @type {(cell: Child | Child[], i: number) => HTMLElement} */
	const data = (cell, i) => h('td', {class: classes[i], 'data-column': columns[i].name}, h('span', {}, cell));
	const lines = rows.map((cells) => h('tr', {}, cells.map(data)));
	fill(box, h('table', {}, h('thead', {}, h('tr', {}, headings)), h('tbody', {}, lines)));
	box.querySelectorAll('button')[focused]?.focus();
	return box;
}

/**
 * @param {Pick<Column, 'name' | 'type'>} column
 * @param {string | undefined} className
 * @param {Sorting} [sorting]
 */
function heading({name, type}, className, sorting) {
	const content = [name, ' ', h('small', {}, type)];
	if (!sorting) return h('th', {scope: 'col', class: className}, content);
	const order = sorting.descending ? 'descending' : 'ascending';
	const sort = h('button', {type: 'button', title: `Sort by ${name}`, click: () => sorting.choose(name)}, content);
	return h('th', {scope: 'col', class: className, 'aria-sort': sorting.column === name && order}, sort);
}

/** @param {Cell} cell */
export function value(cell) {
	if (cell === null) return h('i', {}, 'null');
	if (cell === '') return h('i', {}, 'empty');
	const text = String(cell);
	const rest = text.length > LONGEST && h('i', {}, ` and ${text.length - LONGEST} more`);
	return h('bdi', {}, text.slice(0, LONGEST), rest);
}
