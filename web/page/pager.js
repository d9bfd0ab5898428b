import {fill, h} from './dom.js';
import {number} from './words.js';

/** The rows of one page. */
export const PAGE = 10;

/** @param {number} rows */
export const pagesOf = (rows) => Math.max(1, Math.ceil(rows / PAGE));

/**
 * Returns the page that an address asks for, or the nearest one that some rows have.
 * @type {(asked: string, rows: number) => number}
 */
export const nearestPage = (asked, rows) => Math.max(1, Math.min(Math.trunc(Number(asked)) || 1, pagesOf(rows)));

/**
 * Returns the items of a page. Pages count from 1.
 * @type {<T>(items: T[], page: number) => T[]}
 */
export const pageOf = (items, page) => items.slice((page - 1) * PAGE, page * PAGE);

/** The footer of a table that shows some of its rows at a time. */
export class Pager {
	#page = 1;
	#pages = 1;
	#range = h('span', {role: 'status'});
	#field = h('input', {type: 'number', min: 1, 'aria-label': 'Page', change: () => this.#jump()});
	#last = h('span');
	#turn;
	#back;
	#on;

	/** @param {(page: number) => void} turn */
	constructor(turn) {
		this.#turn = turn;
		this.#back = [this.#button('First page', '«', () => 1), this.#button('Previous page', '‹', () => this.#page - 1)];
		this.#on = [
			this.#button('Next page', '›', () => this.#page + 1),
			this.#button('Last page', '»', () => this.#pages),
		];
		const controls = h('span', {class: 'turn'}, this.#back, this.#field, this.#last, this.#on);
		this.element = h('div', {class: 'pager'}, this.#range, controls);
	}

	/**
	 * @param {number} page
	 * @param {number} total of rows
	 */
	show(page, total) {
		this.#page = page;
		this.#pages = pagesOf(total);
		const first = (page - 1) * PAGE + 1;
		const last = Math.min(total, page * PAGE);
		fill(this.#range, first > last ? 'No rows' : `${number(first)}–${number(last)} of ${number(total)}`);
		fill(this.#last, `/ ${number(this.#pages)}`);
		this.#field.max = String(this.#pages);
		this.#field.value = String(page);
		// A button that is really disabled would drop the keyboard's focus.
		for (const button of this.#back) button.setAttribute('aria-disabled', String(page <= 1));
		for (const button of this.#on) button.setAttribute('aria-disabled', String(page >= this.#pages));
	}

	/** The browser tells the visitor of a page that is out of range. */
	#jump() {
		if (this.#field.value !== '' && this.#field.reportValidity()) this.#turn(this.#field.valueAsNumber);
	}

	/**
	 * @param {string} label
	 * @param {string} sign
	 * @param {() => number} target
	 */
	#button(label, sign, target) {
		const click = () => this.#turn(Math.max(1, Math.min(target(), this.#pages)));
		return h('button', {type: 'button', 'aria-label': label, click}, sign);
	}
}
