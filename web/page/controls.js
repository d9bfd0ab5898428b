/** @import {Generation} from './site.js' */
/** @import {Column} from './versions.js' */
/** @import {View} from './view.js' */
import {fill, h} from './dom.js';

/** @typedef {(change: Partial<View>, gesture?: string) => void} Ask */

// Milliseconds after a key until the search runs. Safari limits how often a page may change its address.
const TYPING = 200;

/** The toolbar above the rows. It shows a view, and asks for another. */
export class Controls {
	#search;
	#exact;
	#slider;
	#block;
	#sort;
	#cut;
	/** @type {number | undefined} a timer, while a search is typed and not yet asked for */
	#typing;

	/**
	 * @param {Generation} generation
	 * @param {Ask} ask
	 * @param {(block: string) => void} glimpse shows a block while the slider is held
	 */
	constructor({floor, cut}, ask, glimpse) {
		this.#cut = String(cut);
		const askForTyped = () => {
			if (this.#typing === undefined) return;
			clearTimeout(this.#typing);
			this.#typing = undefined;
			ask({search: this.#search.value.trim()}, 'typing');
		};
		const typed = () => {
			clearTimeout(this.#typing);
			this.#typing = setTimeout(askForTyped, TYPING);
		};
		this.#search = h('input', {
			type: 'search',
			placeholder: 'Search every entity',
			'aria-label': 'Search rows',
			spellcheck: 'false',
			autocapitalize: 'off',
			input: typed,
			// Enter, or leaving the field, ends the wait. A search that came later would undo the visitor's next step.
			change: askForTyped,
		});
		this.#exact = h('input', {type: 'checkbox', change: ({target}) => ask({match: target.checked ? 'id' : ''})});
		this.#slider = h('input', {
			type: 'range',
			min: floor,
			max: cut,
			disabled: !(floor < cut),
			'aria-label': 'Block, from the floor to the cut',
			input: ({target}) => glimpse(target.value),
			change: ({target}) => ask({block: target.value}, 'sliding'),
		});
		this.#block = h('input', {type: 'number', min: floor, max: cut, change: ({target}) => ask({block: target.value})});
		this.#sort = h('select', {change: ({target}) => ask(JSON.parse(target.value))});

		const exact = h('label', {title: 'Put commas between the columns of an id'}, this.#exact, 'Exact id');
		this.element = h(
			'div',
			{class: 'toolbar'},
			h('div', {class: 'search'}, this.#search, exact),
			h('div', {class: 'block'}, this.#slider, h('label', {}, 'At block', this.#block)),
			// A narrow screen shows no headings to sort by.
			h('label', {class: 'sort'}, 'Sort by', this.#sort),
		);
	}

	/**
	 * @param {View} view
	 * @param {Column[]} columns that the rows can be sorted by
	 */
	show(view, columns) {
		if (this.#typing === undefined && this.#search.value.trim() !== view.search) this.#search.value = view.search;
		this.#exact.checked = view.match === 'id';
		this.#slider.value = view.block || this.#cut;
		this.#block.value = view.block || this.#cut;

		/** @type {(sort: string, order: string, text: string) => HTMLElement} */
		const option = (sort, order, text) => {
			const selected = sort === view.sort && order === view.order;
			return h('option', {value: JSON.stringify({sort, order}), selected}, text);
		};
		const options = columns.flatMap(({name}) => [option(name, '', `${name} ↑`), option(name, 'desc', `${name} ↓`)]);
		fill(this.#sort, option('', '', 'nothing'), options);
		this.#sort.disabled = columns.length === 0;
	}
}
