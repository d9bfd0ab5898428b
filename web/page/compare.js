/** @import {RowChange} from './comparison.js' */
/** @import {Cell, Column, Table, Versions} from './versions.js' */

/** @typedef {{kind: 'added' | 'removed' | 'changed', before?: string, after?: string}} Change of one row, as JSON texts */

/**
 * @typedef {object} Compared one entity
 * @property {string} name
 * @property {string[]} notes how its declaration differs
 * @property {Column[]} columns ours, or theirs if we lack the entity
 * @property {number} before how many rows they have
 * @property {number} after how many we have
 * @property {Change[]} changes with cells in the order of columns
 */

/**
 * Compares two snapshots, each at a block of its own. A field that only one side has changes no row.
 * @param {Versions} theirs
 * @param {number} theirBlock
 * @param {Versions} ours
 * @param {number} ourBlock
 * @returns {Compared[]}
 */
export function compare(theirs, theirBlock, ours, ourBlock) {
	const names = new Set([...ours.tables.keys(), ...theirs.tables.keys()]);
	return Array.from(names, (name) => {
		const [before, after] = [theirs.tables.get(name), ours.tables.get(name)];
		const columns = (after ?? before)?.columns ?? [];
		const positions = columns.map(({name}) => before?.columns.findIndex((column) => column.name === name) ?? -1);
		const [theirRows, ourRows] = [byId(before, theirBlock), byId(after, ourBlock)];
		const changes = changesOf(theirRows, ourRows, positions);
		return {name, notes: notesOf(before, after), columns, before: theirRows.size, after: ourRows.size, changes};
	});
}

/**
 * @param {Table | undefined} table
 * @param {number} block
 */
function byId(table, block) {
	return new Map(table?.at(block).map((row) => [JSON.stringify(JSON.parse(row).slice(0, table.ids)), row]));
}

/**
 * @param {Map<string, string>} theirs
 * @param {Map<string, string>} ours
 * @param {number[]} positions where each of our columns is among theirs, or -1
 */
function changesOf(theirs, ours, positions) {
	/** @type {(row: string, missing: Cell[]) => string} */
	const inOurOrder = (row, missing) => {
		const cells = JSON.parse(row);
		return JSON.stringify(positions.map((position, i) => (position < 0 ? missing[i] : cells[position])));
	};
	/** @type {Change[]} */
	const changes = [];
	for (const [id, after] of ours) {
		const row = theirs.get(id);
		const before = row && inOurOrder(row, JSON.parse(after));
		if (before !== after) changes.push({kind: before ? 'changed' : 'added', before, after});
	}
	for (const [id, row] of theirs) {
		if (!ours.has(id)) changes.push({kind: 'removed', before: inOurOrder(row, [])});
	}
	return changes;
}

/**
 * @param {Table | undefined} before
 * @param {Table | undefined} after
 */
function notesOf(before, after) {
	if (!before) return ['new entity'];
	if (!after) return ['entity dropped'];
	const [old, now] = [before, after].map(({columns}) => new Map(columns.map((c) => [c.name, typeText(c)])));
	const notes = [...new Set([...now.keys(), ...old.keys()])].flatMap((name) => {
		if (!old.has(name)) return `new column ${name}`;
		if (!now.has(name)) return `column ${name} dropped`;
		return old.get(name) === now.get(name) ? [] : `${name} was ${old.get(name)}, is ${now.get(name)}`;
	});
	if (before.parent !== after.parent) notes.push(`its parent was ${before.parent}, is ${after.parent}`);
	return notes;
}

/** @param {Column} column */
const typeText = ({type, values}) => (values ? `${type}(${values.join(', ')})` : type);

/**
 * Gives a change the form that it has in a published comparison: a changed row has only the fields that differ.
 * @param {Column[]} columns
 * @param {Change} change
 * @returns {RowChange}
 */
export function describe(columns, {kind, before = '[]', after = '[]'}) {
	/** @type {Cell[][]} */
	const [old, now] = [JSON.parse(before), JSON.parse(after)];
	const ids = columns.filter(({type}) => type === 'id').length;
	const id = (kind === 'removed' ? old : now).slice(0, ids).map(String);
	const fields = columns.map(({name}, i) => ({
		field: name,
		before: JSON.stringify(old[i]),
		after: JSON.stringify(now[i]),
	}));
	return {change: kind, id, fields: fields.slice(ids).filter((field) => field.before !== field.after)};
}
