/** @import {Declaration, Row} from './declaration.js' */
/** @import {Installed} from './install.js' */
/** @import {InstalledSeed, Segment} from './seed.js' */
/** @import {Block, Mutation} from './snapshot.js' */

/** @typedef {Map<string, Map<string, Row>>} Tables by entity, then by id */

/**
 * Returns an id as one string. No id holds a NUL, so no two give the same.
 * @param {string[]} id
 */
export const keyOf = (id) => id.join('\0');

/** A Store and a StreamStore in memory. What it holds is replaced only by a whole, checked snapshot or patch. */
export class MemoryStore {
	/** @type {{tables: Tables, installed?: Installed}} */
	#live = {tables: new Map()};
	/** @type {Tables} */
	#staged = new Map();
	/** @type {Mutation[][] | undefined} what patches will do to the live tables */
	#patch;
	/** @type {Map<string, Segment[]>} */
	#streams = new Map();
	/** @type {Map<string, InstalledSeed | undefined>} */
	#seeds = new Map();
	/** No other tab can reach this store. */
	lockName = null;
	hidesUncommitted = true;

	async installed() {
		return this.#live.installed;
	}

	/**
	 * @template [T=Row]
	 * @param {string} entity
	 * @returns {Promise<T[]>}
	 */
	async rows(entity) {
		return [...this.#table(entity).values()];
	}

	/**
	 * Yields what rows would return, from the state that was there when it began.
	 * @template [T=Row]
	 * @param {string} entity
	 * @param {string[]} prefix the first columns of their ids
	 * @returns {AsyncGenerator<T>}
	 */
	async *scan(entity, ...prefix) {
		const start = keyOf([...prefix, '']);
		// A patch changes the table in place.
		const rows = [];
		for (const [key, row] of this.#table(entity)) {
			if (`${key}\0`.startsWith(start)) rows.push(row);
		}
		yield* rows;
	}

	/**
	 * @template [T=Row]
	 * @param {string} entity
	 * @param {string[]} id
	 * @returns {Promise<T | undefined>}
	 */
	async get(entity, ...id) {
		return this.#table(entity).get(keyOf(id));
	}

	/**
	 * @param {string} entity
	 * @returns {Map<string, any>} its rows are of the type that the app names
	 */
	#table(entity) {
		return this.#live.tables.get(entity) ?? new Map();
	}

	/** @param {Declaration[]} declarations */
	begin(declarations) {
		this.#staged = new Map(declarations.map(({name}) => [name, new Map()]));
		this.#patch = undefined;
	}

	/** @param {Installed} held */
	beginPatch(held) {
		this.#patch = [];
		return this.#live.installed?.contentHash === held.contentHash;
	}

	/**
	 * @param {Block} _block
	 * @param {Mutation[]} mutations
	 */
	applyBlock(_block, mutations) {
		if (this.#patch) this.#patch.push(mutations);
		else apply(mutations, this.#staged);
	}

	/** @param {Installed} installed */
	commit(installed) {
		const tables = this.#patch ? this.#live.tables : this.#staged;
		for (const mutations of this.#patch ?? []) apply(mutations, tables);
		this.#live = {tables, installed};
		this.#staged = new Map();
		this.#patch = undefined;
	}

	abort() {
		this.#staged = new Map();
		this.#patch = undefined;
	}

	/** @param {string} contentHash */
	markWithdrawn(contentHash) {
		const {installed} = this.#live;
		if (installed && installed.contentHash === contentHash) this.#live.installed = {...installed, withdrawn: true};
	}

	/** @param {string} stream */
	async hasStream(stream) {
		return this.#streams.has(stream);
	}

	/** @param {string} stream */
	async segments(stream) {
		return [...(this.#streams.get(stream) ?? [])];
	}

	/**
	 * @param {string} stream
	 * @param {Segment} segment
	 */
	saveSegment(stream, segment) {
		const segments = this.#streams.get(stream) ?? [];
		segments.push(segment);
		this.#streams.set(stream, segments);
	}

	/** @param {string} stream */
	async installedSeed(stream) {
		return this.#seeds.get(stream);
	}

	/**
	 * @param {string} stream
	 * @param {Segment[]} segments
	 * @param {InstalledSeed} [seed]
	 */
	replaceStream(stream, segments, seed) {
		this.#streams.delete(stream);
		for (const segment of segments) this.saveSegment(stream, segment);
		this.#seeds.set(stream, seed);
	}
}

/**
 * @param {Mutation[]} mutations
 * @param {Tables} tables
 */
function apply(mutations, tables) {
	for (const {entity, id, row} of mutations) {
		const table = tables.get(entity);
		if (row) table?.set(keyOf(id), row);
		else table?.delete(keyOf(id));
	}
}
