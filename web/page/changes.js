/** @import {Counts, Difference, FieldChange, RowChange} from './comparison.js' */
import {fill, h} from './dom.js';
import {Pager} from './pager.js';
import {choice, notice, tag} from './parts.js';
import {showTable, tableBox, value} from './table.js';
import {count, fromDifference, number} from './words.js';

/** @typedef {Difference['entities'][number]} Entity */
/** @typedef {(entity: Entity, page: number) => Promise<{rows: RowChange[], total: number}>} Source of changed rows */

const COLUMNS = ['Row', 'Id', 'Values'].map((name) => ({name, type: ''}));

/** @param {Counts} entity */
export const changesIn = ({added, removed, changed}) => added + removed + changed;

/**
 * Returns the declarations and the rows that differ.
 * @param {Difference} difference
 * @param {Source} source
 */
export function differenceView({declarations, entities}, source) {
	const differing = entities.filter((entity) => changesIn(entity) > 0);
	if (declarations.length + differing.length === 0) return [notice('No declaration or row differs.')];
	const sentences = declarations.map((sentence) => h('li', {}, sentence));
	return [
		sentences.length > 0 && h('ul', {class: 'declarations', 'aria-label': 'Declarations that differ'}, sentences),
		...(differing.length > 0 ? rowsView(differing, source) : [notice('No row differs.')]),
	];
}

/**
 * @param {Entity[]} entities
 * @param {Source} source
 */
function rowsView(entities, source) {
	let [chosen] = entities;
	const counts = h('div', {class: 'toolbar counts'});
	const box = tableBox('Rows that differ');
	const pager = new Pager(show);

	/** @param {number} page */
	async function show(page) {
		const entity = chosen;
		const {rows, total} = await source(entity, page);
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

	const tabs = entities.map((entity) => {
		const change = () => {
			chosen = entity;
			show(1);
		};
		const input = {group: 'difference', value: entity.name, checked: entity === chosen, change};
		return choice(input, entity.name, h('small', {}, number(changesIn(entity))));
	});
	show(1);
	return [h('div', {class: 'tabs', role: 'radiogroup', 'aria-label': 'Entity'}, tabs), counts, box, pager.element];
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
