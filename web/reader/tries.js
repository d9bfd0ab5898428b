/** @import {Patience, Transfer} from './download.js' */
/** @import {Attempt} from './refusal.js' */
import {headStart, Unreachable} from './download.js';
import {Refusal, refused} from './refusal.js';
import {uncached} from './uncached.js';

/** @typedef {{severalHosts?: boolean, trustCaches?: boolean}} Hosts */

const DAMAGED = ['unreadable-format', 'integrity-mismatch', 'processor-mismatch'];

/**
 * Fetches one body, which several hosts may offer. A host that is slow to
 * answer is left for the next, and gets its whole timeout once the others have failed.
 * @template {{location: string}} Offer
 * @template T
 * @param {AsyncIterable<Offer>} offers
 * @param {Transfer & Hosts} options
 * @param {(offer: Offer, transfer: Transfer & Patience) => Promise<T>} take throws a Refusal if the body is of no use
 * @returns {Promise<{taken?: {offer: Offer, result: T}, attempts: Attempt[]}>}
 */
export async function takeFirst(offers, {signal, timeout, limits, fetch, severalHosts, trustCaches}, take) {
	const transfer = {signal, timeout, limits, fetch};
	/** @type {Attempt[]} */
	const attempts = [];
	/** @type {Offer[]} */
	const slow = [];
	async function* tries() {
		const answerWithin = severalHosts ? headStart(transfer) : undefined;
		for await (const offer of offers) yield {offer, how: {...transfer, answerWithin}};
		for (const offer of slow.splice(0)) yield {offer, how: transfer};
	}

	for await (const {offer, how} of tries()) {
		try {
			// A body never changes, so a cache may serve it. But a cache may also have kept a 404, or damaged bytes.
			const result = await take(offer, how).catch((error) => {
				if (trustCaches || !mayComeFromACache(error)) throw error;
				return take(offer, uncached(how));
			});
			return {taken: {offer, result}, attempts};
		} catch (error) {
			attempts.push({location: offer.location, ...refused(error)});
			if (error instanceof Unreachable && error.slow) slow.push(offer);
		}
	}
	return {attempts};
}

/** @param {unknown} error */
function mayComeFromACache(error) {
	if (error instanceof Unreachable) return !error.timedOut;
	return error instanceof Refusal && DAMAGED.includes(error.reason);
}
