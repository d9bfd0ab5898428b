/** @import {Patience, Transfer} from './download.js' */
/** @import {Attempt} from './refusal.js' */
import {headStart, Unreachable} from './download.js';
import {refused} from './refusal.js';

/**
 * The tries at one body, which several hosts may offer. A host that is slow to
 * answer is left for the next, and gets its whole timeout once the others have failed.
 * @template {{location: string}} Offer
 */
export class Tries {
	/** @type {Attempt[]} */
	attempts = [];
	/** @type {Offer[]} */
	#slow = [];
	#offers;
	/** @type {Patience} */
	#patience;

	/**
	 * @param {Iterable<Offer> | AsyncIterable<Offer>} offers
	 * @param {Transfer & {severalHosts?: boolean}} options
	 */
	constructor(offers, options) {
		this.#offers = offers;
		this.#patience = options.severalHosts ? {answerWithin: headStart(options)} : {};
	}

	/** @returns {AsyncGenerator<{offer: Offer, patience: Patience}>} */
	async *[Symbol.asyncIterator]() {
		for await (const offer of this.#offers) yield {offer, patience: this.#patience};
		for (const offer of this.#slow.splice(0)) yield {offer, patience: {}};
	}

	/**
	 * Notes a refusal, and throws any other error again.
	 * @param {Offer} offer
	 * @param {unknown} error
	 */
	giveUp(offer, error) {
		this.attempts.push({location: offer.location, ...refused(error)});
		if (error instanceof Unreachable && error.slow) this.#slow.push(offer);
	}
}
