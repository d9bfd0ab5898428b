// The two files that efgit keeps beside an index: efgit.json, and efgit-withdrawn.json. A site may have neither.

/** @import {Transfer} from './download.js' */
import {readBeside} from './beside.js';
import {isObject, parseDocument} from './json.js';
import {Refusal} from './refusal.js';

/**
 * Covers all the withdrawn snapshots of one generation, or seeds of one stream. A body in its range may still be good.
 * @typedef {{fromCut: number, toCut: number, count: number, newest?: {contentHash: string}}} Withdrawal
 *
 * @typedef {object} Ledger
 * @property {Record<string, Withdrawal>} withdrawals by generation, or by a seed's stream
 * @property {() => Promise<Set<string>>} readList the withdrawn content hashes, which it asks for once
 */

const LEDGER = 'efgit.json';
const LIST = 'efgit-withdrawn.json';

/**
 * Reads the ledger that has the withdrawals for an index, or throws a Refusal. For a preview that is production's.
 * @param {string} location of the index
 * @param {Transfer} transfer
 * @returns {Promise<Ledger>}
 */
export async function readLedger(location, transfer) {
	const own = await readObject(location, LEDGER, transfer);
	const folder = own?.preview ? '../../' : '';
	const ledger = folder ? await readObject(location, folder + LEDGER, transfer) : own;

	const withdrawals = ledger?.withdrawals ?? {};
	const valid =
		typeof ledger?.layout === 'number' && isObject(withdrawals) && Object.values(withdrawals).every(isRange);
	if (ledger && !valid) throw new Refusal('unreadable-format', `${LEDGER} is not a ledger of efgit's`);

	/** @type {Promise<Set<string>> | undefined} */
	let list;
	return {
		withdrawals,
		readList() {
			list ??= readList(location, folder + LIST, transfer);
			return list;
		},
	};
}

/** @param {unknown} withdrawal */
function isRange(withdrawal) {
	return isObject(withdrawal) && [withdrawal.fromCut, withdrawal.toCut, withdrawal.count].every(Number.isFinite);
}

/**
 * @param {string} location of the index
 * @param {string} path
 * @param {Transfer} transfer
 */
async function readList(location, path, transfer) {
	const file = await readObject(location, path, transfer);
	if (!file) throw new Refusal('unreachable', `${LIST} is missing, although the ledger has withdrawals`);
	if (!Array.isArray(file.contentHashes)) throw new Refusal('unreadable-format', `${LIST} has no "contentHashes"`);
	return new Set(file.contentHashes);
}

/**
 * Reads a JSON object that lies beside an index. It returns undefined if the site has no such file.
 * @param {string} index its location
 * @param {string} path
 * @param {Transfer} transfer
 */
function readObject(index, path, transfer) {
	return readBeside(index, path, transfer, (bytes) => {
		const root = parseDocument(bytes);
		if (!isObject(root)) throw new Refusal('unreadable-format', 'it is not a JSON object');
		return root;
	});
}
