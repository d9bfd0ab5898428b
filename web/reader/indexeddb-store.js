// A snapshot is sorted into new runs of pages, beside the live one, and its commit only changes which run is live.
// So neither a bad body nor a closed tab costs the state that was there.

/** @import {Row} from './declaration.js' */
/** @import {RunId, State} from './indexeddb-schema.js' */
/** @import {Installed} from './install.js' */
/** @import {Page} from './pages.js' */
/** @import {InstalledSeed, Segment} from './seed.js' */
/** @import {Block, Mutation} from './snapshot.js' */
import {
	EMPTY,
	OBJECT_STORES,
	PAGES,
	pagesBetween,
	past,
	putPages,
	resultOf,
	SEEDS,
	SEGMENTS,
	STATE,
	under,
} from './indexeddb-schema.js';
import {openDatabase} from './indexeddb-upgrade.js';
import {keysOfEntity, lastKey, rowIn, rowKey, rowsOf} from './pages.js';
import {Sorter} from './sorter.js';

/** @typedef {(objectStore: string) => IDBObjectStore} Open */

/** A Store and a StreamStore in IndexedDB. What it holds is replaced only by a whole, checked snapshot. */
export class IndexedDBStore {
	#database;
	/** @type {{writer: number, sorter: Sorter} | undefined} */
	#install;

	/** @param {string} name of the database, which is this store's alone */
	static async open(name) {
		return new IndexedDBStore(await openDatabase(name));
	}

	/**
	 * @private
	 * @param {IDBDatabase} database
	 */
	constructor(database) {
		this.#database = database;
		this.lockName = `efgit database ${database.name}`;
		database.onversionchange = () => this.close();
	}

	close() {
		this.#database.close();
	}

	installed() {
		return this.#transact('readonly', (state) => state.installed);
	}

	/**
	 * @param {string} entity
	 * @returns {Promise<Row[]>} in the order of their ids
	 */
	async rows(entity) {
		/** @type {Page[]} */
		const pages = await this.#transact('readonly', ({live}, open) => {
			return resultOf(open(PAGES).getAll(pagesBetween(live, keysOfEntity(entity))));
		});
		return pages.flatMap(rowsOf);
	}

	/**
	 * Yields the rows in the order of their ids, and holds few at a time. It throws if the state is replaced meanwhile.
	 * @param {string} entity
	 * @returns {AsyncGenerator<Row>}
	 */
	async *scan(entity) {
		const unread = keysOfEntity(entity);
		/** @type {RunId | undefined} */
		let run;
		for (;;) {
			const page = await this.#transact('readonly', ({live}, open) => {
				run ??= live;
				if (indexedDB.cmp(run, live) !== 0) throw new Error(`the state was replaced during a scan of ${entity}`);
				return firstPage(open, run, unread);
			});
			if (!page) return;
			yield* rowsOf(page);
			unread.after = lastKey(page);
		}
	}

	/**
	 * @param {string} entity
	 * @param {string[]} id
	 * @returns {Promise<Row | undefined>}
	 */
	async get(entity, ...id) {
		const key = rowKey(entity, id);
		/** @type {Page | undefined} */
		const page = await this.#transact('readonly', ({live}, open) => {
			const fromKey = IDBKeyRange.bound([...live, key], under(...live).upper);
			return resultOf(open(PAGES).get(fromKey));
		});
		return page && rowIn(page, key);
	}

	async begin() {
		const writer = await this.#transact('readwrite', (state, open) => {
			open(STATE).put({...state, writer: state.writer + 1}, STATE);
			keepOnly(state.live, open);
			return state.writer + 1;
		});
		const sorter = new Sorter({
			append: (run, pages) => this.#write(writer, (_, open) => putPages(open(PAGES), [writer, run], pages)),
			remove: (run) => this.#write(writer, (_, open) => open(PAGES).delete(under(writer, run))),
			read: (run, after) => this.#transact('readonly', (_, open) => firstPage(open, [writer, run], {after})),
		});
		this.#install = {writer, sorter};
	}

	/**
	 * @param {Block} _block
	 * @param {Mutation[]} mutations
	 */
	async applyBlock(_block, mutations) {
		await this.#begun().sorter.add(mutations);
	}

	/** @param {Installed} installed */
	async commit(installed) {
		const {writer, sorter} = this.#begun();
		/** @type {RunId} */
		const live = [writer, await sorter.finish()];
		await this.#write(writer, (state, open) => {
			open(STATE).put({...state, live, installed}, STATE);
			keepOnly(live, open);
		});
		this.#install = undefined;
	}

	async abort() {
		const writer = this.#install?.writer;
		this.#install = undefined;
		await this.#transact('readwrite', (state, open) => {
			if (state.writer === writer) keepOnly(state.live, open);
		});
	}

	/** @param {string} contentHash */
	async markWithdrawn(contentHash) {
		await this.#transact('readwrite', (state, open) => {
			if (!state.installed || state.installed.contentHash !== contentHash) return;
			open(STATE).put({...state, installed: {...state.installed, withdrawn: true}}, STATE);
		});
	}

	/** @param {string} stream */
	async hasStream(stream) {
		return (await this.#transact('readonly', (_, open) => resultOf(open(SEGMENTS).count(under(stream))))) > 0;
	}

	/**
	 * @param {string} stream
	 * @returns {Promise<Segment[]>}
	 */
	segments(stream) {
		return this.#transact('readonly', (_, open) => resultOf(open(SEGMENTS).getAll(under(stream))));
	}

	/**
	 * @param {string} stream
	 * @param {Segment} segment
	 */
	async saveSegment(stream, segment) {
		await this.#transact('readwrite', (_, open) => putSegment(open, stream, segment));
	}

	/**
	 * @param {string} stream
	 * @returns {Promise<InstalledSeed | undefined>}
	 */
	installedSeed(stream) {
		return this.#transact('readonly', (_, open) => resultOf(open(SEEDS).get(stream)));
	}

	/**
	 * @param {string} stream
	 * @param {Segment[]} segments
	 * @param {InstalledSeed} [seed]
	 */
	async replaceStream(stream, segments, seed) {
		await this.#transact('readwrite', (_, open) => {
			open(SEGMENTS).delete(under(stream));
			for (const segment of segments) putSegment(open, stream, segment);
			if (seed) open(SEEDS).put(seed, stream);
			else open(SEEDS).delete(stream);
		});
	}

	#begun() {
		if (!this.#install) throw new Error('no install has begun in this store');
		return this.#install;
	}

	/**
	 * Runs one step of an install. Tabs take turns where there are Web Locks; elsewhere this keeps them apart.
	 * @param {number} writer
	 * @param {(state: State, open: Open) => unknown} work
	 */
	#write(writer, work) {
		return this.#transact('readwrite', (state, open) => {
			if (state.writer !== writer) throw new Error('another tab has begun to install into this store');
			work(state, open);
		});
	}

	/**
	 * Runs work in one transaction, all or nothing, and gives its result once that has committed.
	 * @template T
	 * @param {IDBTransactionMode} mode
	 * @param {(state: State, open: Open) => T | Promise<T>} work
	 * @returns {Promise<T>}
	 */
	#transact(mode, work) {
		return new Promise((resolve, reject) => {
			const transaction = this.#database.transaction(OBJECT_STORES, mode);
			transaction.onabort = () => reject(transaction.error);
			const read = transaction.objectStore(STATE).get(STATE);
			read.onsuccess = () => {
				try {
					const result = work(read.result ?? EMPTY, (name) => transaction.objectStore(name));
					transaction.oncomplete = () => resolve(result);
				} catch (error) {
					reject(error);
					transaction.abort();
				}
			};
		});
	}
}

/**
 * @param {Open} open
 * @param {RunId} run
 * @param {{after: string, before?: string}} keys
 * @returns {Promise<Page | undefined>}
 */
function firstPage(open, run, keys) {
	return resultOf(open(PAGES).get(pagesBetween(run, keys)));
}

/**
 * Deletes every other run.
 * @param {RunId} run
 * @param {Open} open
 */
function keepOnly(run, open) {
	open(PAGES).delete(IDBKeyRange.upperBound(run));
	open(PAGES).delete(past(...run));
}

/**
 * @param {Open} open
 * @param {string} stream
 * @param {Segment} segment
 */
function putSegment(open, stream, segment) {
	open(SEGMENTS).put(segment, [stream, segment.lastFromBlock]);
}
