// efgit-comparison.json, as internal/job/review writes it.

/** @import {Generation} from './site.js' */
import {integer, list, text} from './members.js';
import {readOptional} from './network.js';
import {generationOf, INDEX} from './site.js';

/**
 * @typedef {{field: string, before?: string, after?: string}} FieldChange each value is JSON text
 * @typedef {{change: string, id: string[], fields: FieldChange[]}} RowChange
 * @typedef {{name: string, before: number, after: number, added: number, removed: number, changed: number}} Counts
 */

/**
 * @typedef {object} Difference
 * @property {number} baselineBlock
 * @property {number} headBlock
 * @property {string[]} declarations one sentence for each change
 * @property {(Counts & {examples: RowChange[]})[]} entities
 */

/**
 * @typedef {object} Comparison what a preview changes, as efgit found at its latest push
 * @property {Generation} head
 * @property {Generation} [baseline]
 * @property {Difference} [difference]
 * @property {string} why there is no difference
 */

export const COMPARISON = 'efgit-comparison.json';
export const PRODUCTION = `../../${INDEX}`;

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<Comparison | undefined>} undefined if the preview has none
 */
export async function readComparison(signal) {
	const file = await readOptional(COMPARISON, signal);
	if (file === undefined) return undefined;
	return {
		head: sideOf(INDEX, file.head),
		baseline: file.baseline && sideOf(PRODUCTION, file.baseline),
		difference: file.difference && differenceOf(file.difference),
		why: text(file.why),
	};
}

/**
 * @param {string} index the path that the side's body is relative to
 * @param {any} side
 */
function sideOf(index, side) {
	// The file leaves out a floor of 0.
	const generation = generationOf(new URL(index, document.baseURI).href, text(side.generation), {floor: 0, ...side});
	return {...generation, labels: list(side.labels).map(text)};
}

/** @type {(difference: any) => Difference} */
const differenceOf = ({blockA, blockB, declarations, entities}) => ({
	baselineBlock: integer(blockA),
	headBlock: integer(blockB),
	declarations: list(declarations).map(text),
	entities: list(entities).map((entity) => ({
		name: text(entity.entity),
		before: integer(entity.rowsA),
		after: integer(entity.rowsB),
		added: integer(entity.added),
		removed: integer(entity.removed),
		changed: integer(entity.changed),
		examples: list(entity.examples).map(rowChangeOf),
	})),
});

/** @type {(example: any) => RowChange} */
const rowChangeOf = ({change, id, fields}) => ({
	change: text(change),
	id: list(id).map(text),
	fields: list(fields).map(({field, a, b}) => ({
		field: text(field),
		before: text(a) || undefined,
		after: text(b) || undefined,
	})),
});
