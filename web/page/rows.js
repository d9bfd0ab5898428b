/** @import {Background} from './background.js' */
/** @import {Ask} from './controls.js' */
/** @import {Generation} from './site.js' */
/** @import {Cell, Column} from './versions.js' */
/** @import {View} from './view.js' */
/** @import {Order} from './worker.js' */
import {Controls} from './controls.js';
import {fill, h} from './dom.js';
import {Pager, pagesOf} from './pager.js';
import {button, choice, failure, mark, notice, warning} from './parts.js';
import {showTable, tableBox, value} from './table.js';
import {currentView, go} from './view.js';
import {count, moment, number} from './words.js';

/** @typedef {{name: string, columns: Column[]}} Entity */

/** The rows of the snapshot that is open in the background, as a view asks for them. */
export class Rows {
	#view = currentView();
	#tabs = h('div', {class: 'tabs', role: 'radiogroup', 'aria-label': 'Entity'});
	#totals;
	#grandTotal = h('small');
	#everyEntity;
	#box = tableBox('Table of rows');
	#asOf = h('span', {class: 'as-of'});
	#pager = new Pager((page) => this.#ask({page: page === 1 ? '' : String(page)}));
	#refresh = oneAtATime(async () => {
		const view = this.#view;
		await this.#answer(view).catch((error) => this.#only(failure('The rows cannot be shown.', error)));
		if (view === this.#view) this.#box.removeAttribute('aria-busy');
	});
	#controls;
	#background;
	#generation;
	#entities;

	/**
	 * @param {Background} background
	 * @param {Generation} generation
	 * @param {Entity[]} entities
	 */
	constructor(background, generation, entities) {
		this.#background = background;
		this.#generation = generation;
		this.#entities = entities;
		this.#controls = new Controls(generation, this.#ask, (block) => this.show({...this.#view, block, page: ''}));
		this.#totals = entities.map(() => h('small'));
		this.#everyEntity = this.#tab('', 'All', this.#grandTotal);
		fill(this.#tabs, ...entities.map(({name}, i) => this.#tab(name, name, this.#totals[i])));
		this.#pager.element.prepend(this.#asOf);
		this.elements = [this.#tabs, this.#controls.element, this.#box, this.#pager.element];
	}

	/** @param {View} view */
	show(view) {
		this.#view = view;
		if (view.search === '') this.#everyEntity.remove();
		else if (!this.#everyEntity.parentNode) this.#tabs.prepend(this.#everyEntity);
		const entity = this.#entityOf(view);
		mark(this.#tabs, entity?.name ?? view.entity);
		this.#controls.show(view, entity?.columns ?? []);
		this.#box.setAttribute('aria-busy', 'true');
		this.#refresh();
	}

	/**
	 * The address names the generation too, so that a link keeps its meaning when another becomes the latest.
	 * @type {Ask}
	 */
	#ask = (change, gesture) => go({generation: this.#generation.key, page: '', ...change}, gesture);

	/**
	 * @param {string} entity
	 * @param {string} text
	 * @param {HTMLElement} total
	 */
	#tab(entity, text, total) {
		return choice({group: 'entity', value: entity, change: () => this.#choose(entity)}, text, total);
	}

	/**
	 * A sort is by one entity's column, so it does not go along to another.
	 * @param {string} entity
	 */
	#choose(entity) {
		this.#ask({entity, sort: '', order: ''});
	}

	/**
	 * A search with no entity chosen is of them all, and gives undefined.
	 * @param {View} view
	 */
	#entityOf({entity, search}) {
		if (entity === '' && search === '') return this.#entities[0];
		return this.#entities.find(({name}) => name === entity);
	}

	/**
	 * Draws nothing until it has every answer, so that one view's totals never stand over another's rows.
	 * @param {View} view
	 */
	async #answer(view) {
		const {floor, cut} = this.#generation;
		const block = view.block === '' ? cut : Number(view.block);
		if (!Number.isInteger(block) || block < floor || block > cut) {
			const range = floor === cut ? `only block ${number(cut)}` : `blocks ${number(floor)} to ${number(cut)}`;
			for (const total of [this.#grandTotal, ...this.#totals]) fill(total);
			return this.#refuse(`Block ${view.block} is outside this snapshot, which covers ${range}.`, 'block');
		}
		const search = {block, search: view.search, exact: view.match === 'id'};
		const entity = this.#entityOf(view);
		const [{entities, recorded}, rows] = await Promise.all([
			this.#background.call('overview', search),
			entity ? this.#background.call('rows', {search, order: orderOf(entity, view), page: pageIn(view)}) : [],
		]);

		for (const [i, {total}] of entities.entries()) fill(this.#totals[i], number(total));
		fill(this.#grandTotal, number(entities.reduce((sum, {total}) => sum + total, 0)));
		fill(this.#asOf, recorded && `Last log: block ${number(recorded.number)}, ${moment(recorded.timestamp * 1000)}`);

		if (entity) return this.#showEntity(entity, entities[this.#entities.indexOf(entity)].total, rows, view);
		if (view.entity !== '') return this.#refuse(`This snapshot has no entity ${view.entity}.`, 'entity');
		const groups = entities.flatMap(({total, rows}, i) =>
			total > 0 ? this.#group(this.#entities[i], total, rows) : [],
		);
		this.#only(...(groups.length > 0 ? groups : [notice('No row of any entity matches.')]));
	}

	/**
	 * @param {Entity} entity
	 * @param {number} total
	 * @param {Cell[][]} rows of the page that the view asks for
	 * @param {View} view
	 */
	#showEntity(entity, total, rows, view) {
		const {name, columns} = entity;
		const {column, descending} = orderOf(entity, view);
		if (column < 0 && view.sort !== '') return this.#refuse(`${name} has no column ${view.sort} to sort by.`, 'sort');
		const page = pageIn(view);
		if (!Number.isInteger(page) || page < 1 || page > pagesOf(total)) {
			return this.#refuse(`There is no page ${view.page}: these rows fill ${count(pagesOf(total), 'page')}.`, 'page');
		}
		/** @param {string} sort */
		const choose = (sort) => this.#ask({sort, order: sort === view.sort && !descending ? 'desc' : ''});
		showTable(this.#box, columns, rows.map(values), {column: view.sort, descending, choose});
		this.#pager.show(page, total);
		this.#pager.element.hidden = false;
	}

	/**
	 * Returns the first of one entity's rows that match.
	 * @param {Entity} entity
	 * @param {number} total
	 * @param {Cell[][]} rows
	 */
	#group({name, columns}, total, rows) {
		const rest = total > rows.length && button(`Show all ${number(total)}`, () => this.#choose(name));
		const heading = h('div', {class: 'toolbar'}, h('h3', {}, name), count(total, 'row'), rest);
		return [heading, showTable(tableBox(`Rows of ${name}`), columns, rows.map(values))];
	}

	/**
	 * Says that the view asks for what is not there, and offers to drop that part of it.
	 * @param {string} problem
	 * @param {keyof View} member
	 */
	#refuse(problem, member) {
		const reset = button(`Reset the ${member}`, () => this.#ask({[member]: ''}));
		this.#only(warning(problem, ' ', reset));
	}

	/** @param {HTMLElement[]} content to show in place of the table and its pager */
	#only(...content) {
		fill(this.#box, content);
		this.#pager.element.hidden = true;
	}
}

/** @type {(entity: Entity, view: View) => Order} */
const orderOf = ({name, columns}, {sort, order}) => ({
	entity: name,
	column: columns.findIndex((column) => column.name === sort),
	descending: order === 'desc',
});

/** @param {View} view */
const pageIn = (view) => Number(view.page || 1);

/** @param {Cell[]} cells */
const values = (cells) => cells.map(value);

/**
 * Makes calls that come while work runs into one more run, so that a dragged slider builds no queue.
 * @param {() => Promise<void>} work
 */
function oneAtATime(work) {
	let running = false;
	let asked = false;
	return async () => {
		asked = true;
		if (running) return;
		running = true;
		while (asked) {
			asked = false;
			await work();
		}
		running = false;
	};
}
