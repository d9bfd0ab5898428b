// A snapshot is sorted into new runs of pages, beside the live one, and its commit only changes which run is live.
// So neither a bad body nor a closed tab costs the state that was there. Patches make a new overlay in the same way.

/** @import {Declaration, Row} from './declaration.js' */
/** @import {Open} from './indexeddb-connection.js' */
/** @import {RunId, Slot, State} from './indexeddb-schema.js' */
/** @import {Build, Installed} from './install.js' */
/** @import {Keys, Page} from './pages.js' */
/** @import {InstalledSeed, Segment} from './seed.js' */
/** @import {Block, Mutation} from './snapshot.js' */
import {Connection} from './indexeddb-connection.js';
import {
	keepOnly,
	NOTE,
	PAGES,
	pagesAfter,
	putPages,
	resultOf,
	SEEDS,
	SEGMENTS,
	STATE,
	under,
} from './indexeddb-schema.js';
import {inUse, withSlotFor} from './indexeddb-slots.js';
import {openDatabase} from './indexeddb-upgrade.js';
import {isOutgrown, Overlay} from './overlay.js';
import {keysUnder, lastKey, rowKey} from './pages.js';
import {rowFromText} from './row-text.js';
import {Sorter} from './sorter.js';

/** @typedef {{slot: string, writer: number}} Writer */

/** A Store and a StreamStore in IndexedDB. What it holds is replaced only by a whole, checked snapshot or patch. */
export class IndexedDBStore {
	#connection;
	/** @type {string | undefined} until a start selects one, it reads the slot that was used last */
	#slot;
	/** @type {(Writer & {sorter: Sorter, base: Partial<Slot>}) | undefined} the base is what its rows are added to */
	#install;
	hidesUncommitted = true;

	/** @param {string} name of the database, which only stores of this class may use */
	static async open(name) {
		return new IndexedDBStore(await openDatabase(name));
	}

	/**
	 * @private
	 * @param {IDBDatabase} database
	 */
	constructor(database) {
		this.#connection = new Connection(database);
		this.lockName = `efgit database ${database.name}`;
	}

	close() {
		this.#connection.close();
	}

	/** @param {Build} build */
	async select(build) {
		await this.#connection.transact('readwrite', (state, open) => save(open, withSlotFor(state, build, Date.now())));
		this.#slot = build.scope;
	}

	installed() {
		return this.#read(({installed}) => installed);
	}

	/**
	 * @template [T=Row]
	 * @param {string} entity
	 * @returns {Promise<T[]>} in the order of their ids
	 */
	rows(entity) {
		return this.#read((slot, open) => rowsIn(slot, open, entity, keysUnder(entity)));
	}

	/**
	 * Yields the rows in the order of their ids, and holds few at a time. They are of the state that was there
	 * when it began, and it throws if that is gone before its end.
	 * @template [T=Row]
	 * @param {string} entity
	 * @param {string[]} prefix the first columns of their ids
	 * @returns {AsyncGenerator<T>}
	 */
	async *scan(entity, ...prefix) {
		const keys = keysUnder(entity, prefix);
		const [first, changes] = await this.#read((slot, open) =>
			Promise.all([slot, pagesOf(open, slot.overlay, entity, keys)]),
		);
		const overlay = new Overlay(changes, keys);
		let reached = '';
		while (reached < keys.before) {
			const page = await this.#read(({live}, open) => {
				if (String(live) !== String(first.live)) throw new Error(`the state was replaced during a scan of ${entity}`);
				return live && firstPage(open, pagesAfter(live, reached || keys.from, {orAt: !reached}));
			});
			if (!page) break;
			yield* parsed(overlay.over(page), first, entity);
			reached = lastKey(page);
		}
		yield* parsed(overlay.rest(), first, entity);
	}

	/**
	 * @template [T=Row]
	 * @param {string} entity
	 * @param {string[]} id
	 * @returns {Promise<T | undefined>}
	 */
	async get(entity, ...id) {
		const key = rowKey(entity, id);
		const [row] = await this.#read((slot, open) => rowsIn(slot, open, entity, {from: key, before: `${key}\0`}));
		return row;
	}

	/** @param {Declaration[]} declarations */
	async begin(declarations) {
		await this.#begin(() => ({declarations}));
	}

	/** @param {Installed} held */
	async beginPatch(held) {
		const {installed} = await this.#begin((slot) => slot);
		return installed?.contentHash === held.contentHash;
	}

	/** @param {(slot: Partial<Slot>) => Partial<Slot>} baseOf */
	async #begin(baseOf) {
		const {slot, writer, base} = await this.#connection.transact('readwrite', (state, open) => {
			const slot = this.#slot ?? state.latest;
			// The clock keeps it apart from the installs of a database that the browser has since taken away.
			const writer = Math.max(state.writer + 1, Date.now());
			save(open, changed({...state, writer}, slot, {writer, usedAt: Date.now()}));
			return {slot, writer, base: baseOf(state.slots[slot] ?? {})};
		});
		/** @param {(pages: IDBObjectStore) => unknown} work */
		const write = (work) => this.#write({slot, writer}, (_, open) => work(open(PAGES)));
		const sorter = new Sorter({
			append: (run, pages) => write((objectStore) => putPages(objectStore, [writer, run], pages)),
			remove: (run) => write((objectStore) => objectStore.delete(under(writer, run))),
			read: (run, after) => this.#pageAfter([writer, run], after),
		});
		this.#install = {slot, writer, sorter, base};
		return base;
	}

	/**
	 * @param {RunId} run
	 * @param {string} key
	 */
	#pageAfter(run, key) {
		return this.#read((_, open) => firstPage(open, pagesAfter(run, key, {orAt: false})));
	}

	/**
	 * @param {Block} _block
	 * @param {Mutation[]} mutations
	 * @param {string[]} [lines]
	 */
	async applyBlock(_block, mutations, lines) {
		await this.#begun().sorter.add(mutations, lines);
	}

	/** @param {Installed} installed */
	async commit(installed) {
		const {slot, writer, base} = this.#begun();
		const runs = await this.#finishRuns();
		await this.#write({slot, writer}, (state, open) => {
			const slots = {...state.slots, [slot]: {...runs, installed, declarations: base.declarations, usedAt: Date.now()}};
			save(open, {...state, slots, latest: slot});
		});
		this.#install = undefined;
	}

	/**
	 * Stores what the install has added to its base, and returns the runs that then hold the state.
	 * @returns {Promise<Partial<Slot>>}
	 */
	async #finishRuns() {
		const {writer, sorter, base} = this.#begun();
		const {live, overlay, liveBytes = 0, overlayBytes = 0} = base;
		if (live && sorter.bytesAdded === 0) return {live, liveBytes, overlay, overlayBytes};

		const isOverlay = Boolean(live) && !isOutgrown(overlayBytes + sorter.bytesAdded, liveBytes);
		const older = (isOverlay ? [overlay] : [live, overlay]).filter((run) => run !== undefined);
		const onto = older.map((run) => (/** @type {string} */ key) => this.#pageAfter(run, key));
		/** @type {RunId} */
		const run = [writer, await sorter.finish({onto, isOverlay})];
		if (isOverlay) return {live, liveBytes, overlay: run, overlayBytes: sorter.bytesKept};
		return {live: run, liveBytes: sorter.bytesKept};
	}

	async abort() {
		const install = this.#install;
		this.#install = undefined;
		await this.#connection.transact('readwrite', (state, open) => {
			if (install && isWriting(state, install)) save(open, changed(state, install.slot, {writer: undefined}));
		});
	}

	/** @param {string} contentHash */
	async markWithdrawn(contentHash) {
		await this.#connection.transact('readwrite', (state, open) => {
			const slot = this.#slot ?? state.latest;
			const installed = state.slots[slot]?.installed;
			if (!installed || installed.contentHash !== contentHash) return;
			save(open, changed(state, slot, {installed: {...installed, withdrawn: true}}));
		});
	}

	/**
	 * @param {string} name
	 * @param {(old: any) => any} change
	 */
	remember(name, change) {
		return this.#connection.transact('readwrite', async (_, open) => {
			const old = await resultOf(open(STATE).get([NOTE, name]));
			const note = change(old);
			if (JSON.stringify(note) !== JSON.stringify(old)) open(STATE).put(note, [NOTE, name]);
			return note;
		});
	}

	/** @param {string} stream */
	async hasStream(stream) {
		return (await this.#read((_, open) => resultOf(open(SEGMENTS).count(under(stream))))) > 0;
	}

	/**
	 * @param {string} stream
	 * @returns {Promise<Segment[]>}
	 */
	segments(stream) {
		return this.#read((_, open) => resultOf(open(SEGMENTS).getAll(under(stream))));
	}

	/**
	 * @param {string} stream
	 * @param {Segment} segment
	 */
	async saveSegment(stream, segment) {
		await this.#connection.transact('readwrite', (_, open) => putSegment(open, stream, segment));
	}

	/**
	 * @param {string} stream
	 * @returns {Promise<InstalledSeed | undefined>}
	 */
	installedSeed(stream) {
		return this.#read((_, open) => resultOf(open(SEEDS).get(stream)));
	}

	/**
	 * @param {string} stream
	 * @param {Segment[]} segments
	 * @param {InstalledSeed} [seed]
	 */
	async replaceStream(stream, segments, seed) {
		await this.#connection.transact('readwrite', (_, open) => {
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
	 * @param {Writer} writer
	 * @param {(state: State, open: Open) => unknown} work
	 */
	#write(writer, work) {
		return this.#connection.transact('readwrite', (state, open) => {
			if (!state.slots[writer.slot]) throw new Error('the browser has cleared this store during the install');
			if (!isWriting(state, writer)) throw new Error('another tab has begun to install into this store');
			work(state, open);
		});
	}

	/**
	 * @template T
	 * @param {(slot: Slot, open: Open) => T | Promise<T>} work
	 * @returns {Promise<T>}
	 */
	#read(work) {
		return this.#connection.transact('readonly', ({slots, latest}, open) => {
			return work(slots[this.#slot ?? latest] ?? {usedAt: 0}, open);
		});
	}
}

/**
 * @param {State} state
 * @param {Writer} writer
 */
function isWriting({slots}, {slot, writer}) {
	return slots[slot]?.writer === writer;
}

/**
 * @param {State} state
 * @param {string} slot
 * @param {Partial<Slot>} change
 * @returns {State}
 */
function changed(state, slot, change) {
	return {...state, slots: {...state.slots, [slot]: {...state.slots[slot], ...change}}};
}

/**
 * Stores a state, and deletes the pages that it has no use for.
 * @param {Open} open
 * @param {State} state
 */
function save(open, state) {
	open(STATE).put(state, STATE);
	keepOnly(open(PAGES), inUse(state));
}

/**
 * @param {Open} open
 * @param {IDBKeyRange} range
 * @returns {Promise<Page | undefined>}
 */
function firstPage(open, range) {
	return resultOf(open(PAGES).get(range));
}

/**
 * Returns the pages of a run that may hold some keys of an entity.
 * @param {Open} open
 * @param {RunId | undefined} run
 * @param {string} entity
 * @param {Keys} keys
 * @returns {Promise<Page[]>}
 */
async function pagesOf(open, run, entity, {from, before}) {
	if (!run) return [];
	const [within, beyond] = await Promise.all([
		resultOf(open(PAGES).getAll(IDBKeyRange.bound([...run, from], [...run, before], false, true))),
		firstPage(open, IDBKeyRange.bound([...run, before], [...run, keysUnder(entity).before])),
	]);
	return beyond ? [...within, beyond] : within;
}

/**
 * @param {Slot} slot
 * @param {Open} open
 * @param {string} entity
 * @param {Keys} keys
 */
async function rowsIn(slot, open, entity, keys) {
	const [pages, changes] = await Promise.all([
		pagesOf(open, slot.live, entity, keys),
		pagesOf(open, slot.overlay, entity, keys),
	]);
	const overlay = new Overlay(changes, keys);
	const rows = pages.flatMap((page) => parsed(overlay.over(page), slot, entity));
	return rows.concat(parsed(overlay.rest(), slot, entity));
}

/**
 * @param {string[]} texts
 * @param {Slot} slot
 * @param {string} entity
 * @returns {any[]} of the type that the app names
 */
function parsed(texts, {declarations}, entity) {
	const declaration = declarations?.find(({name}) => name === entity);
	return texts.map((text) => rowFromText(text, declaration));
}

/**
 * @param {Open} open
 * @param {string} stream
 * @param {Segment} segment
 */
function putSegment(open, stream, segment) {
	open(SEGMENTS).put(segment, [stream, segment.lastFromBlock]);
}
