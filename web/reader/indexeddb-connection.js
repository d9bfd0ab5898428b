/** @import {State} from './indexeddb-schema.js' */
import {EMPTY, OBJECT_STORES, STATE} from './indexeddb-schema.js';
import {openDatabase} from './indexeddb-upgrade.js';

/** @typedef {(objectStore: string) => IDBObjectStore} Open */

/** A database that is opened again, empty, if the browser or the user takes it away. */
export class Connection {
	#name;
	#database;
	/** @type {Promise<void> | undefined} */
	#reopening;
	#closed = false;

	/** @param {IDBDatabase} database */
	constructor(database) {
		this.#name = database.name;
		this.#database = yielding(database);
	}

	close() {
		this.#closed = true;
		this.#database.close();
	}

	/**
	 * Runs work in one transaction, all or nothing, and gives its result once that has committed.
	 * @template T
	 * @param {IDBTransactionMode} mode
	 * @param {(state: State, open: Open) => T | Promise<T>} work
	 * @returns {Promise<T>}
	 */
	async transact(mode, work) {
		let transaction;
		try {
			transaction = this.#database.transaction(OBJECT_STORES, mode);
		} catch (error) {
			if (this.#closed) throw error;
			this.#reopening ??= this.#reopen();
			await this.#reopening;
			transaction = this.#database.transaction(OBJECT_STORES, mode);
		}
		return run(transaction, work);
	}

	async #reopen() {
		try {
			this.#database = yielding(await openDatabase(this.#name));
			if (this.#closed) this.#database.close();
		} finally {
			this.#reopening = undefined;
		}
	}
}

/**
 * Lets another tab delete or upgrade a database.
 * @param {IDBDatabase} database
 */
function yielding(database) {
	database.onversionchange = () => database.close();
	return database;
}

/**
 * @template T
 * @param {IDBTransaction} transaction
 * @param {(state: State, open: Open) => T | Promise<T>} work
 * @returns {Promise<T>}
 */
function run(transaction, work) {
	return new Promise((resolve, reject) => {
		transaction.onabort = () => reject(transaction.error);
		const read = transaction.objectStore(STATE).get(STATE);
		read.onsuccess = () => {
			try {
				const result = work(read.result ?? EMPTY, (name) => transaction.objectStore(name));
				// If a request fails, so does the transaction, which reports it.
				Promise.resolve(result).catch(() => {});
				transaction.oncomplete = () => resolve(result);
			} catch (error) {
				reject(error);
				transaction.abort();
			}
		};
	});
}
