// efgit.json and efgit-withdrawn.json, as internal/ledger writes them.

import {integer, list, pairs, text, time} from './members.js';
import {readOptional} from './network.js';

/**
 * @typedef {object} Check what the database behind a preview's body said of production's
 * @property {string} production the content hash of that
 * @property {string} reason for which production would refuse the database; empty if they agree
 * @property {string} contradiction
 */

/**
 * @typedef {object} Ledger
 * @property {[label: string, generation: string][]} labels
 * @property {Map<string, {since: number, cut: number, note: string}>} holds by generation
 * @property {Map<string, {saved: number}>} withdrawals by generation or stream
 * @property {Set<string>} withdrawn content hashes
 * @property {{generation: string, passed: number}} last published, although another was saved as late as passed
 * @property {string | undefined} head of a preview; empty if its latest push had only seeds
 * @property {Map<string, Check>} checks of a preview's bodies, by their content hashes
 */

/**
 * Reads the ledger beside an index. A site with none has an empty one.
 * @param {string} index its location
 * @param {AbortSignal} [signal]
 */
export async function readLedger(index, signal) {
	const ledger = ledgerOf(await readOptional(new URL('efgit.json', index).href, signal));
	if (ledger.withdrawals.size === 0) return ledger;

	const file = await readOptional(new URL('efgit-withdrawn.json', index).href, signal);
	if (!Array.isArray(file?.contentHashes)) throw new Error('it has withdrawals, and efgit-withdrawn.json lists none');
	return {...ledger, withdrawn: new Set(list(file.contentHashes).map(text))};
}

/**
 * @param {any} file
 * @returns {Ledger}
 */
export function ledgerOf(file) {
	/** @param {any} hold */
	const holdOf = (hold) => ({since: time(hold?.since), cut: integer(hold?.entry?.cut), note: text(hold?.note)});
	/** @param {any} withdrawal */
	const withdrawalOf = (withdrawal) => ({saved: time(withdrawal?.newest?.savedAt)});
	/** @param {any} check */
	const checkOf = (check) => ({
		production: text(check?.production),
		reason: text(check?.reason),
		contradiction: text(check?.contradiction),
	});
	const checks = pairs(file?.preview?.checks).map(([, check]) => check);
	return {
		labels: pairs(file?.labels).map(([label, generation]) => [label, text(generation)]),
		holds: new Map(pairs(file?.holds).map(([key, hold]) => [key, holdOf(hold)])),
		withdrawals: new Map(pairs(file?.withdrawals).map(([key, withdrawal]) => [key, withdrawalOf(withdrawal)])),
		withdrawn: new Set(),
		last: {generation: text(file?.last?.generation), passed: time(file?.last?.passed)},
		head: file?.preview?.head ? text(file.preview.head.generation) : undefined,
		checks: new Map(checks.map((check) => [text(check?.contentHash), checkOf(check)])),
	};
}

/**
 * @param {Ledger} ledger
 * @param {string} generation
 */
export function labelsOf({labels}, generation) {
	return labels.filter(([, target]) => target === generation).map(([label]) => label);
}
