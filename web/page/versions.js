/** @import {Declaration, Value} from '../reader/declaration.js' */
/** @import {Block, Mutation} from '../reader/snapshot.js' */
import {columnsOf} from '../reader/declaration.js';
import {toHex} from '../reader/hex.js';
import {keyOf} from '../reader/memory-store.js';

/** @typedef {string | number | null} Cell a value as the page shows it */
/** @typedef {{name: string, type: string, values?: string[]}} Column values are an enum's */

/** Every version of one entity's rows. A version is one JSON text, which is small to keep and quick to search. */
export class Table {
	/** @type {string[]} */
	#texts = [];
	/** @type {number[]} the block at which each version begins */
	#lower = [];
	/** @type {number[]} and the one at which it has ended */
	#upper = [];
	/** @type {Map<string, number>} each id's latest version */
	#open = new Map();
	#names;

	/** @param {Declaration} declaration */
	constructor(declaration) {
		this.ids = declaration.id.length;
		this.parent = declaration.parent ? `${declaration.parent.entity} as ${declaration.parent.as}` : 'none';
		this.#names = columnsOf(declaration);
		/** @type {Column[]} */
		this.columns = [...declaration.id.map((name) => ({name, type: 'id'})), ...declaration.fields.map(columnOf)];
	}

	/**
	 * @param {number} block
	 * @param {Mutation} mutation
	 */
	apply(block, {id, row}) {
		const key = keyOf(id);
		const replaced = this.#open.get(key);
		if (replaced !== undefined) this.#upper[replaced] = block;
		if (!row) {
			this.#open.delete(key);
			return;
		}
		this.#open.set(key, this.#texts.length);
		this.#texts.push(JSON.stringify(this.#names.map((name) => cellOf(row[name]))));
		this.#lower.push(block);
		this.#upper.push(Number.POSITIVE_INFINITY);
	}

	/**
	 * Returns the rows at a block, each the JSON text of its cells.
	 * @param {number} block
	 */
	at(block) {
		return this.#texts.filter((_, i) => this.#lower[i] <= block && block < this.#upper[i]);
	}
}

/** A Store that keeps the history, to give the rows at any block. */
export class Versions {
	/** @type {Map<string, Table>} */
	tables = new Map();
	/** @type {Block[]} */
	#blocks = [];

	installed() {
		return undefined;
	}

	/** @param {Declaration[]} declarations */
	begin(declarations) {
		this.tables = new Map(declarations.map((declaration) => [declaration.name, new Table(declaration)]));
	}

	/**
	 * @param {Block} block
	 * @param {Mutation[]} mutations
	 */
	applyBlock(block, mutations) {
		if (this.#blocks.at(-1) !== block) this.#blocks.push(block);
		for (const mutation of mutations) this.tables.get(mutation.entity)?.apply(block.number, mutation);
	}

	// The worker hands out a Versions only once its install has succeeded, so neither end needs work.
	commit() {}
	abort() {}

	/**
	 * Returns the last block at or below a height that the indexer recorded.
	 * @param {number} height
	 */
	recordedAt(height) {
		return this.#blocks.findLast(({number}) => number <= height);
	}
}

/**
 * @param {Declaration['fields'][number]} field
 * @returns {Column}
 */
function columnOf([name, type]) {
	if (typeof type === 'string') return {name, type};
	return type.storage === 'text' ? {name, type: 'enum', values: type.enum} : {name, type: type.type};
}

/**
 * @param {Value} value
 * @returns {Cell}
 */
function cellOf(value) {
	if (typeof value === 'bigint') return value.toString();
	if (value instanceof Uint8Array) return `0x${toHex(value)}`;
	return value === null || typeof value === 'string' || typeof value === 'number' ? value : JSON.stringify(value);
}
