/** @import {Transfer} from '../reader/download.js' */
/** @import {Ledger} from './ledger.js' */
import {isObject} from '../reader/json.js';
import {readIndex, resolveBody} from '../reader/publication.js';
import {messageOf} from '../reader/refusal.js';
import {seedFlaw, snapshotFlaw} from './entries.js';
import {labelsOf, ledgerOf, readLedger} from './ledger.js';
import {integer, pairs, text, time} from './members.js';
import {pathOf} from './network.js';

/**
 * @typedef {object} Body what the entries of a snapshot and of a seed share
 * @property {string} key the generation, or the stream of a seed
 * @property {string} location
 * @property {string} stream
 * @property {string} contentHash
 * @property {number} saved in milliseconds
 * @property {object} entry as the file has it
 * @property {string} [flaw] what is wrong with that, as far as is known without a download
 */

/**
 * @typedef {Body & {processor: string, floor: number, cut: number, hue?: number, labels: string[]}} Generation
 * @typedef {Body & {toBlock: number, events: number}} Seed
 */

/**
 * @typedef {object} Site an index, and the ledger beside it
 * @property {string} location
 * @property {Generation[]} generations the one that was published last comes first
 * @property {Seed[]} seeds
 * @property {string[]} nonEntries the members of the index that should be entries and are not objects
 * @property {Ledger} ledger
 * @property {string | undefined} warning if the ledger cannot be read
 */

export const INDEX = 'publication.json';

const HUES = 6;

/**
 * @param {string} path of an index, relative to the page
 * @param {Transfer} transfer for the index
 * @returns {Promise<Site>}
 */
export async function readSite(path, transfer) {
	const location = new URL(path, document.baseURI).href;
	let warning;
	const withoutLedger = (/** @type {unknown} */ error) => {
		const file = pathOf(new URL('efgit.json', location).href);
		warning = `${file} cannot be read, so labels, holds and withdrawals are not shown: ${messageOf(error)}`;
		return ledgerOf(undefined);
	};
	const [index, ledger] = await Promise.all([
		readIndex(location, transfer),
		readLedger(location, transfer.signal).catch(withoutLedger),
	]);

	const generations = entries(index.snapshots).map(([key, entry], position) => ({
		...generationOf(location, key, entry),
		flaw: snapshotFlaw(key, entry),
		hue: position % HUES,
		labels: labelsOf(ledger, key),
	}));
	// The rule of Ledger.Latest in Go: a rollback does not make another generation the latest.
	/** @param {Generation} generation */
	const lastPublished = ({key, saved}) => Math.max(saved || 0, ledger.withdrawals.get(key)?.saved || 0);
	generations.reverse().sort((a, b) => lastPublished(b) - lastPublished(a));
	const last = generations.findIndex(({key}) => key === ledger.last.generation);
	if (last > 0 && lastPublished(generations[0]) <= ledger.last.passed)
		generations.unshift(...generations.splice(last, 1));

	const seeds = entries(index.seeds).map(([key, entry]) => ({
		...bodyOf(location, key, entry),
		flaw: seedFlaw(key, entry),
		toBlock: integer(entry.coverage?.toBlock),
		events: integer(entry.events),
	}));
	const nonEntries = [...nonEntriesOf('snapshots', index.snapshots), ...nonEntriesOf('seeds', index.seeds)];
	return {location, generations, seeds, nonEntries, ledger, warning};
}

/**
 * Returns the generation that stands for a whole site: a preview's head, or else the one that was published last.
 * @param {Site} site
 */
export function latestOf({generations, ledger}) {
	return ledger.head === undefined ? generations.at(0) : generations.find(({key}) => key === ledger.head);
}

/**
 * @param {string} index its location
 * @param {string} key
 * @param {any} entry
 * @returns {Generation}
 */
export function generationOf(index, key, entry) {
	const {processor, floor, cut} = entry;
	return {
		...bodyOf(index, key, entry),
		processor: text(processor),
		floor: integer(floor),
		cut: integer(cut),
		labels: [],
	};
}

/** @param {unknown} section */
const entries = (section) => pairs(section).filter(([, entry]) => isObject(entry));

/**
 * @param {string} name
 * @param {unknown} section
 */
function nonEntriesOf(name, section) {
	return pairs(section)
		.filter(([, entry]) => !isObject(entry))
		.map(([key]) => `${name}[${JSON.stringify(key)}]`);
}

/**
 * @param {string} index its location
 * @param {string} key
 * @param {any} entry
 * @returns {Body}
 */
function bodyOf(index, key, entry) {
	const {stream, body, contentHash, savedAt} = entry;
	const location = resolveBody(index, text(body));
	return {key, location, stream: text(stream), contentHash: text(contentHash), saved: time(savedAt), entry};
}
