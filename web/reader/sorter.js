// A snapshot lists its rows in no order, and its later blocks change them. This is an external merge sort:
// each few megabytes of mutations are sorted and stored as a run, and at the end the runs are merged into one.

/** @import {KeyedRow, Page} from './pages.js' */
/** @import {Mutation} from './snapshot.js' */
import {byCodeUnit} from './canonical.js';
import {nextTask} from './next-task.js';
import {OVERLAY_PAGE_BYTES} from './overlay.js';
import {fromPage, isDelete, keyedRows, sizeOf, toPages} from './pages.js';

/**
 * Where runs are stored.
 * @typedef {object} Runs
 * @property {(run: number, pages: Page[]) => Promise<unknown>} append
 * @property {(run: number, after: string) => Promise<Page | undefined>} read the page that follows a key
 * @property {(run: number) => Promise<unknown>} remove
 */

/** @typedef {(after: string) => Promise<Page | undefined>} ReadRun gives the page that follows a key */

/** These bound the memory, whatever the number of rows. */
const BOUNDS = {runBytes: 6_000_000, writeBytes: 2_000_000, runsAtOnce: 32};

export class Sorter {
	/** The size of all the mutations. */
	bytesAdded = 0;
	/** The size of the run that finish has made. */
	bytesKept = 0;
	#runs;
	#bounds;
	#runsMade = 0;
	/** @type {number[]} oldest first */
	#stored = [];
	/** @type {KeyedRow[]} */
	#held = [];
	#heldBytes = 0;
	/** @type {Promise<unknown> | undefined} the last write, which may still be under way */
	#writing;

	/** @param {Runs} runs */
	constructor(runs, bounds = BOUNDS) {
		this.#runs = runs;
		this.#bounds = bounds;
	}

	/**
	 * @param {Mutation[]} mutations
	 * @param {string[]} [lines] the snapshot's own
	 */
	async add(mutations, lines) {
		for (const keyed of keyedRows(mutations, lines)) {
			const size = sizeOf(keyed);
			this.#held.push(keyed);
			this.#heldBytes += size;
			this.bytesAdded += size;
		}
		if (this.#heldBytes < this.#bounds.runBytes) return;
		const run = this.#runsMade++;
		this.#stored.push(run);
		await this.#append(run, this.#takeHeld());
	}

	/**
	 * Returns the run that holds the latest row of each key. Only an overlay keeps the deletes.
	 * @param {{onto?: ReadRun[], isOverlay?: boolean}} [options] onto are runs that the mutations follow, oldest first
	 */
	async finish({onto = [], isOverlay = false} = {}) {
		await this.#writing;
		const {runsAtOnce} = this.#bounds;
		while (this.#stored.length > runsAtOnce) {
			const merged = [];
			while (this.#stored.length > 0) merged.push(await this.#combine(this.#stored.splice(0, runsAtOnce)));
			this.#stored = merged;
		}
		const readers = [...onto.map(readerOf), ...this.#stored.map((run) => this.#readerOf(run))];
		const newest = new Reader(this.#takeHeld(), async () => []);
		const pageBytes = isOverlay ? OVERLAY_PAGE_BYTES : undefined;
		return this.#write(merge([...readers, newest]), {keepDeletes: isOverlay, pageBytes});
	}

	/**
	 * Starts a write once the one before has ended, so that the browser stores some rows while the next are sorted.
	 * @param {number} run
	 * @param {KeyedRow[]} sorted
	 * @param {number} [pageBytes]
	 */
	async #append(run, sorted, pageBytes) {
		const pages = toPages(sorted, pageBytes);
		await this.#writing;
		this.#writing = awaitedLater(this.#runs.append(run, pages));
	}

	#takeHeld() {
		this.#heldBytes = 0;
		return latestInOrder(this.#held.splice(0));
	}

	/**
	 * Replaces some runs with one. It keeps their deletes, since an older run may have those rows.
	 * @param {number[]} runs
	 */
	async #combine(runs) {
		const combined = await this.#write(merge(runs.map((run) => this.#readerOf(run))), {keepDeletes: true});
		for (const run of runs) await this.#runs.remove(run);
		return combined;
	}

	/** @param {number} run */
	#readerOf(run) {
		return readerOf((after) => this.#runs.read(run, after));
	}

	/**
	 * Stores a new run.
	 * @param {AsyncIterable<KeyedRow[]>} batches
	 * @param {{keepDeletes: boolean, pageBytes?: number}} options
	 */
	async #write(batches, {keepDeletes, pageBytes}) {
		const run = this.#runsMade++;
		this.bytesKept = 0;
		/** @type {KeyedRow[]} */
		const unwritten = [];
		let bytes = 0;
		for await (const batch of batches) {
			for (const keyed of batch) {
				if (isDelete(keyed) && !keepDeletes) continue;
				unwritten.push(keyed);
				bytes += sizeOf(keyed);
			}
			if (bytes < this.#bounds.writeBytes) continue;
			await this.#append(run, unwritten.splice(0), pageBytes);
			this.bytesKept += bytes;
			bytes = 0;
		}
		await this.#append(run, unwritten, pageBytes);
		this.bytesKept += bytes;
		await this.#writing;
		return run;
	}
}

/** @param {ReadRun} read */
function readerOf(read) {
	return new Reader([], async (after) => {
		const page = await read(after);
		return page ? fromPage(page) : [];
	});
}

/** Holds the next few rows of a run, and reads one page ahead. */
class Reader {
	#rows;
	#readAfter;
	#ahead;
	/** The key of the last row that was read. */
	reach;

	/**
	 * @param {KeyedRow[]} rows
	 * @param {(key: string) => Promise<KeyedRow[]>} readAfter
	 */
	constructor(rows, readAfter) {
		this.#rows = rows;
		this.#readAfter = readAfter;
		this.reach = rows.at(-1)?.key ?? '';
		this.#ahead = awaitedLater(readAfter(this.reach));
	}

	/** Reads more if no row is held, and reports whether one is held then. */
	async fill() {
		if (this.#rows.length > 0) return true;
		this.#rows = await this.#ahead;
		const last = this.#rows.at(-1);
		if (!last) return false;
		this.reach = last.key;
		this.#ahead = awaitedLater(this.#readAfter(this.reach));
		return true;
	}

	/** @param {string} last */
	takeThrough(last) {
		const end = this.#rows.findIndex(({key}) => key > last);
		return this.#rows.splice(0, end < 0 ? this.#rows.length : end);
	}
}

/**
 * Yields the latest row of each key, in order and in batches.
 * @param {Reader[]} readers oldest first
 */
async function* merge(readers) {
	for (;;) {
		const filled = await Promise.all(readers.map((reader) => reader.fill()));
		readers = readers.filter((_, i) => filled[i]);
		if (readers.length === 0) return;
		// Every run has been read at least this far, so no row up to here is still to come.
		const [last] = readers.map(({reach}) => reach).sort();
		yield latestInOrder(readers.flatMap((reader) => reader.takeThrough(last)));
		// The reads and the write that are under way advance only between tasks.
		await nextTask();
	}
}

/**
 * Sorts rows by key, and keeps the last of each key. Array's sort leaves equal keys in their order.
 * @param {KeyedRow[]} rows oldest first
 */
function latestInOrder(rows) {
	rows.sort((a, b) => byCodeUnit(a.key, b.key));
	return rows.filter(({key}, i) => key !== rows[i + 1]?.key);
}

/**
 * Keeps a failure from being reported as unhandled before it is awaited, or after the install is given up.
 * @template T
 * @param {Promise<T>} promise
 */
function awaitedLater(promise) {
	promise.catch(() => {});
	return promise;
}
