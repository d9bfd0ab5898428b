/** @import {Counts, Difference, FieldChange, RowChange} from './comparison.js' */
/** @import {View} from './view.js' */
import {fill, h} from './dom.js';
import {nearestPage, Pager, pageOf} from './pager.js';
import {choice, mark, notice, tag} from './parts.js';
import {showTable, tableBox, value} from './table.js';
import {go} from './view.js';
import {count, fromDifference, number} from './words.js';

/** @typedef {Difference['entities'][number]} Entity */
/** @typedef {{elements: (HTMLElement | false)[], show: (view: View) => void}} Changes */

/**
 * @typedef {object} Source of changed rows
 * @property {(entity: Entity) => number} total how many it has
 * @property {(entity: Entity, page: number) => Promise<RowChange[]> | RowChange[]} rows
 */

/** @type {Source} */
export const RECORDED = {total: ({examples}) => examples.length, rows: ({examples}, page) => pageOf(examples, page)};

const COLUMNS = ['Row', 'Id', 'Values'].map((name) => ({name, type: ''}));

/** @param {Counts} entity */
export const changesIn = ({added, removed, changed}) => added + removed + changed;

/**
 * Returns the declarations and the rows that differ.
 * @param {Difference} difference
 * @param {Source} source
 * @returns {Changes}
 */
export function differenceView({declarations, entities}, source) {
	const differing = entities.filter((entity) => changesIn(entity) > 0);
	const sentences = declarations.map((sentence) => h('li', {}, sentence));
	const list =
		sentences.length > 0 && h('ul', {class: 'declarations', 'aria-label': 'Declarations that differ'}, sentences);
	if (differing.length === 0) {
		return {elements: [list, notice(list ? 'No row differs.' : 'No declaration or row differs.')], show: () => {}};
	}
	const {elements, show} = rowsView(differing, source);
	return {elements: [list, ...elements], show};
}

/**
 * @param {Entity[]} entities
 * @param {Source} source
 * @returns {Changes}
 */
function rowsView(entities, source) {
	let [chosen] = entities;
	const counts = h('div', {class: 'toolbar counts'});
	const box = tableBox('Rows that differ');
	const pager = new Pager((page) => go({changes: chosen.name, changesPage: page === 1 ? '' : String(page)}));
	const choices = entities.map((entity) => {
		const change = () => go({changes: entity.name, changesPage: ''});
		const total = h('small', {}, number(changesIn(entity)));
		return choice({group: 'difference', value: entity.name, change}, entity.name, total);
	});
	const tabs = h('div', {class: 'tabs', role: 'radiogroup', 'aria-label': 'Entity'}, choices);

	/**
	 * The address may be from before a push that changed other entities, or fewer rows.
	 * @param {View} view
	 */
	async function show(view) {
		const entity = entities.find(({name}) => name === view.changes) ?? entities[0];
		chosen = entity;
		mark(tabs, entity.name);
		const total = source.total(entity);
		const page = nearestPage(view.changesPage, total);
		const rows = await source.rows(entity, page);
		const {before, after, added, removed, changed} = entity;
		fill(
			counts,
			h('strong', {}, `${number(added)} added · ${number(removed)} removed · ${number(changed)} changed`),
			h('span', {}, `${count(before, 'row')} in production, ${number(after)} in the preview`),
			total < changesIn(entity) && tag('plain', count(total, 'example')),
		);
		showTable(box, COLUMNS, rows.map(cellsOf));
		pager.show(page, total);
	}
	return {elements: [tabs, counts, box, pager.element], show};
}

/** @param {RowChange} row */
function cellsOf({change, id, fields}) {
	return [tag(toneOf(change), change), value(id.join(', ')), fields.map(fieldLine)];
}

/** @param {string} change */
function toneOf(change) {
	if (change === 'changed') return 'plain';
	return change === 'added' ? 'good' : 'bad';
}

/** @param {FieldChange} change */
function fieldLine({field, before, after}) {
	const name = h('small', {}, field);
	if (before === undefined || after === undefined) {
		return h('span', {class: 'field'}, name, value(after ?? before ?? ''));
	}
	const [old, now] = fromDifference(before, after);
	return h('span', {class: 'field'}, name, h('span', {}, h('del', {}, value(old)), h('ins', {}, value(now))));
}
