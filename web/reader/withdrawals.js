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
export async function isWithdrawn(locations, body, transfer = {}) {
	const asked = [...new Set([locations].flat())].map(async (location, i) => {
		// A mirror that hangs must not hold up the answer.
		const timeout = i === 0 ? transfer.timeout : headStart(transfer);
		return withdraws(await readLedger(location, {...transfer, timeout}), body);
	});
	const answers = await Promise.allSettled(asked);
	if (answers.some((answer) => answer.status === 'fulfilled' && answer.value)) return true;
	const failed = answers.find((answer) => answer.status === 'rejected');
	if (failed) throw failed.reason;
	return false;
}

/**
 * @param {Ledger} ledger
 * @param {Body} body
 */
export async function withdraws(ledger, body) {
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
