/** @import {Transfer} from './download.js' */
/** @import {Index} from './publication.js' */
/** @import {Attempt} from './refusal.js' */
import {headStart} from './download.js';
import {readIndex} from './publication.js';
import {refused} from './refusal.js';

/**
 * @typedef {{location: string, index: Index}} Mirror
 * @typedef {{location: string, index?: Index, failed?: {error: unknown}, slow?: boolean}} Request
 */

/** The indexes at a list of locations. Each is asked for at most once, when those before it have failed or are slow. */
export class Mirrors {
	/** @type {Mirror | undefined} the one whose index says whether there is an entry */
	first;
	/** @type {Request[]} in the order of their locations */
	#requests = [];
	#locations;
	#transfer;
	#wake = () => {};

	/**
	 * Asks the first location at once.
	 * @param {string[]} locations
	 * @param {Transfer} transfer
	 */
	constructor(locations, transfer) {
		this.#locations = [...new Set(locations)];
		this.#transfer = transfer;
		this.#askNext();
	}

	get count() {
		return this.#locations.length;
	}

	/**
	 * Finds the first valid index. A later one may be out of date, so it overtakes a slow one only if it suits.
	 * @param {(index: Index) => boolean} suits
	 * @returns {Promise<Attempt[]>} what was wrong with the locations before it
	 */
	async chooseFirst(suits) {
		this.first = await this.#choose([], suits);
		/** @type {Attempt[]} */
		const attempts = [];
		for (const {location, index, failed} of this.#requests) {
			if (location === this.first?.location) break;
			if (index) continue;
			const overtaken = {reason: 'unreachable', message: 'it had not answered when a later location did'};
			attempts.push({location, ...(failed ? refused(failed.error) : overtaken)});
		}
		return attempts;
	}

	/**
	 * Yields the first mirror, and then every other that has a valid index.
	 * @returns {AsyncGenerator<Mirror>}
	 */
	async *[Symbol.asyncIterator]() {
		/** @type {string[]} */
		const used = [];
		for (let mirror = this.first; mirror; mirror = await this.#choose(used, () => true)) {
			used.push(mirror.location);
			yield mirror;
		}
	}

	/**
	 * @param {string[]} used
	 * @param {(index: Index) => boolean} suits
	 * @returns {Promise<Mirror | undefined>}
	 */
	async #choose(used, suits) {
		for (;;) {
			this.#transfer.signal?.throwIfAborted();
			const open = this.#requests.filter(({location, failed}) => !failed && !used.includes(location));
			for (const [i, {location, index}] of open.entries()) {
				if (index && (i === 0 || suits(index))) return {location, index};
			}
			const unanswered = open.filter(({index}) => !index);
			const allAsked = this.#requests.length === this.#locations.length;
			if (allAsked && unanswered.length === 0) return undefined;
			if (unanswered.every(({slow}) => slow)) this.#askNext();
			await new Promise((resolve) => {
				this.#wake = () => resolve(undefined);
			});
		}
	}

	async #askNext() {
		const location = this.#locations[this.#requests.length];
		if (location === undefined) return;
		/** @type {Request} */
		const request = {location};
		this.#requests.push(request);
		const timer = setTimeout(() => {
			request.slow = true;
			this.#wake();
		}, headStart(this.#transfer));
		try {
			request.index = await readIndex(location, this.#transfer);
		} catch (error) {
			request.failed = {error};
		}
		clearTimeout(timer);
		this.#wake();
	}
}
