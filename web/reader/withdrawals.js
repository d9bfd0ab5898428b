/** @import {Transfer} from './download.js' */
/** @import {Ledger} from './ledger.js' */
/** @import {Refused} from './refusal.js' */
/** @import {Block, Cursor} from './snapshot.js' */
import {headStart} from './download.js';
import {generationDigest} from './identity.js';
import {readLedger} from './ledger.js';

/**
 * What is known of a snapshot or a seed. An index's entry will do, and so will what a store has installed.
 * @typedef {object} Body
 * @property {string} stream
 * @property {string} [processor] a snapshot has one, and a seed has none
 * @property {string} [contentHash]
 * @property {number} [cut]
 * @property {{toBlock: number}} [coverage]
 * @property {Cursor} [cursor]
 * @property {Block} [takenAt]
 */

/**
 * Reports whether the operator has withdrawn a snapshot or a seed, and throws a Refusal if the site cannot say.
 * A body whose content hash is not known counts as withdrawn if it may be.
 * @param {string | string[]} locations of publication.json. Each mirror withdraws for itself, so all are asked
 * @param {Body} body
 * @param {Transfer} [transfer]
 */
export function isWithdrawn(locations, body, transfer = {}) {
	const [first, ...others] = [locations].flat();
	return new Withdrawals(first, transfer).has(body, others);
}

/** The ledgers of a site and of its mirrors. Each is read at most once. */
export class Withdrawals {
	/** @type {Map<string, Promise<Ledger>>} */
	#ledgers = new Map();
	#first;
	#transfer;

	/**
	 * @param {string | undefined} first the location of the index whose ledger is always asked
	 * @param {Transfer} transfer
	 */
	constructor(first, transfer) {
		this.#first = first;
		this.#transfer = transfer;
	}

	/**
	 * Reports whether any ledger has withdrawn a body. If none has and one cannot be read, it throws that Refusal.
	 * @param {Body} body
	 * @param {(string | undefined)[]} others the locations of more indexes to ask beside, such as the body's own
	 */
	async has(body, others) {
		const locations = [...new Set([this.#first, ...others])].filter((location) => location !== undefined);
		const answers = await Promise.allSettled(locations.map(async (at) => withdraws(await this.#ledger(at), body)));
		if (answers.some((answer) => answer.status === 'fulfilled' && answer.value)) return true;
		const failed = answers.find((answer) => answer.status === 'rejected');
		if (failed) throw failed.reason;
		return false;
	}

	/** @param {string} location */
	#ledger(location) {
		// Another host may be the one that hangs, and must not hold up a start that has its index.
		const timeout = location === this.#first ? this.#transfer.timeout : headStart(this.#transfer);
		const ledger = this.#ledgers.get(location) ?? readLedger(location, {...this.#transfer, timeout});
		this.#ledgers.set(location, ledger);
		return ledger;
	}
}

/**
 * @param {Ledger} ledger
 * @param {Body} body
 */
async function withdraws(ledger, body) {
	const key = body.processor === undefined ? body.stream : generationDigest(body.stream, body.processor);
	const withdrawal = ledger.withdrawals[key];
	if (!withdrawal || withdrawal.count <= 0) return false;

	// A cut that is not known is at or above the block that the snapshot was taken at.
	const cut = cutOf(body);
	const lowest = cut ?? body.takenAt?.number ?? 0;
	const highest = cut ?? Number.POSITIVE_INFINITY;
	if (lowest > withdrawal.toCut || highest < withdrawal.fromCut) return false;

	if (!body.contentHash || body.contentHash === withdrawal.newest?.contentHash) return true;
	return (await ledger.readList()).has(body.contentHash);
}

/**
 * Returns a body's cut, if it can be known. A snapshot itself has it only inside its cursor.
 * @param {Body} body
 * @returns {number | undefined}
 */
export function cutOf({cut, coverage, cursor}) {
	try {
		const found = cut ?? coverage?.toBlock ?? (cursor && JSON.parse(cursor.value).lastToBlock);
		return Number.isFinite(found) ? found : undefined;
	} catch {
		return undefined;
	}
}

/**
 * Returns the refusal of a body that is withdrawn.
 * @param {Body} body
 * @returns {Refused}
 */
export function asWithdrawn({processor, contentHash}) {
	const kind = processor === undefined ? 'seed' : 'snapshot';
	const message = contentHash
		? `the publisher has withdrawn the ${kind} ${contentHash}`
		: `the ${kind} was stored without its content hash, and may be one that the publisher has withdrawn`;
	return {reason: 'withdrawn', message};
}
