/** @import {Transfer} from './download.js' */
/** @import {Ledger} from './ledger.js' */
/** @import {Entry, Manifest, Subject} from './manifest.js' */
/** @import {Index, NotFound} from './publication.js' */
/** @import {Refused} from './refusal.js' */
/** @import {Body} from './withdrawals.js' */
import {digest} from './canonical.js';
import {headStart} from './download.js';
import {parseKeys} from './keys.js';
import {readLedger} from './ledger.js';
import {urlOf} from './locations.js';
import {readManifest} from './manifest.js';
import {findGeneration, readIndex} from './publication.js';
import {refused} from './refusal.js';
import {withdraws} from './withdrawals.js';

/**
 * What one location has for a subject.
 * @typedef {object} Answer
 * @property {string} location
 * @property {number} epoch
 * @property {Entry | null} entry
 * @property {Manifest} [manifest] absent if the location has none, and was read through its index
 * @property {NotFound} [lack] why there is no entry
 */

/** @typedef {{location: string, withdrawn?: boolean, doubt?: Refused}} Verdict of one ledger; a doubt if it is unread */

/** An app's locations, as one visit finds them. Each index and each ledger is read at most once. */
export class Site {
	/** @type {Map<string, Promise<Index>>} */
	#indexes = new Map();
	/** @type {Map<string, Promise<Ledger>>} */
	#ledgers = new Map();
	#parsedKeys;

	/**
	 * @param {string | string[]} locations
	 * @param {Transfer} transfer
	 * @param {string[]} [keys] the app's public keys
	 */
	constructor(locations, transfer, keys) {
		this.locations = [...new Set([locations].flat())];
		this.urls = this.locations.map(urlOf);
		this.transfer = transfer;
		this.#parsedKeys = parseKeys(keys);
		this.keys = this.#parsedKeys && [...new Set(this.#parsedKeys.map(({text}) => text))].sort();
	}

	/**
	 * Returns the name under which a tab keeps a subject's epoch and rows. Another site has epochs of its own.
	 * So has another set of keys, since a thief may have signed any epoch with a key that has been dropped.
	 * @param {Subject} subject
	 */
	scopeOf({key}) {
		return digest({key, locations: [...this.urls].sort(), ...(this.keys && {keys: this.keys})});
	}

	/**
	 * Asks one location, or throws a Refusal.
	 * @param {string} location
	 * @param {Subject} subject
	 * @returns {Promise<Answer>}
	 */
	async ask(location, subject) {
		const manifest = await readManifest(location, subject, this.transfer, this.#parsedKeys);
		if (manifest) {
			const {epoch, entry} = manifest;
			return {location, epoch, entry, manifest, lack: entry ? undefined : lackOf(subject)};
		}
		const index = await once(this.#indexes, location, () => readIndex(location, this.transfer));
		return {location, epoch: 0, ...findIn(index, subject)};
	}

	/**
	 * Asks the ledgers of some locations whether a body is withdrawn. Nobody signs a ledger, so with keys none is asked.
	 * @param {Body} body
	 * @param {string[]} locations
	 * @returns {Promise<Verdict[]>}
	 */
	async askLedgers(body, locations) {
		if (this.keys) return [];
		const timeout = this.locations.length > 1 ? headStart(this.transfer) : this.transfer.timeout;
		/** @param {string} location */
		const ask = async (location) => {
			try {
				const ledger = await once(this.#ledgers, location, () => readLedger(location, {...this.transfer, timeout}));
				return {location, withdrawn: await withdraws(ledger, body)};
			} catch (error) {
				return {location, doubt: refused(error)};
			}
		};
		return Promise.all(locations.map(ask));
	}
}

/**
 * @param {Index} index
 * @param {Subject} subject
 * @returns {{entry: Entry | null, lack?: NotFound}}
 */
function findIn(index, subject) {
	const {stream, processor} = subject;
	if (processor) {
		const found = findGeneration(index, stream, processor);
		return found.status === 'found' ? {entry: found.entry} : {entry: null, lack: found};
	}
	const entry = index.seeds?.[stream];
	return entry?.stream === stream ? {entry} : {entry: null, lack: lackOf(subject)};
}

/**
 * @param {Subject} subject
 * @returns {NotFound}
 */
function lackOf({stream, processor}) {
	if (processor) return {status: 'refused', reason: 'no-entry', message: `processor ${processor} has no entry`};
	return {status: 'refused', reason: 'no-locations', message: `no location has a seed of stream ${stream}`};
}

/**
 * @template T
 * @param {Map<string, T>} made
 * @param {string} key
 * @param {() => T} make
 */
function once(made, key, make) {
	const value = made.get(key) ?? make();
	made.set(key, value);
	return value;
}
