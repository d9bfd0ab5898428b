/** @import {Transfer} from './download.js' */
/** @import {Refused} from './refusal.js' */
/** @import {Block} from './snapshot.js' */
import {download, gather} from './download.js';
import {generationDigest} from './identity.js';
import {isObject, parseDocument} from './json.js';
import {Refusal} from './refusal.js';
import {uncached} from './uncached.js';

/**
 * @typedef {object} SnapshotEntry
 * @property {string} stream
 * @property {string} processor
 * @property {string} body
 * @property {string} contentHash
 * @property {Block} takenAt
 * @property {number} floor
 * @property {number} cut
 * @property {string} savedAt
 */

/**
 * @typedef {object} SeedEntry
 * @property {string} stream
 * @property {string} body
 * @property {string} contentHash
 * @property {{fromBlock: number, toBlock: number}} coverage
 * @property {number} events
 * @property {string} savedAt
 */

/**
 * @typedef {{format: 1, snapshots: Record<string, SnapshotEntry>, seeds?: Record<string, SeedEntry>}} Index
 * @typedef {{status: 'found', generation: string, entry: SnapshotEntry}} Found
 * @typedef {{status: 'refused', streams?: string[]} & Refused} NotFound
 */

/**
 * Reads one publication.json as its host has it now, or throws a Refusal. It does not examine the entries.
 * @param {string} location
 * @param {Transfer} [transfer]
 * @returns {Promise<Index>}
 */
export async function readIndex(location, transfer = {}) {
	const root = parseDocument(await gather(download(location, uncached(transfer)), 'index', transfer));
	if (!isObject(root) || root.format !== 1 || !isObject(root.snapshots) || ('seeds' in root && !isObject(root.seeds))) {
		throw new Refusal('unreadable-format', 'it is not an index of format 1');
	}
	return /** @type {Index} */ (root);
}

/**
 * Finds a generation's entry, or names why there is none.
 * @param {Index} index
 * @param {string} stream
 * @param {string} processor
 * @returns {Found | NotFound}
 */
export function findGeneration(index, stream, processor) {
	const generation = generationDigest(stream, processor);
	const entry = index.snapshots[generation];
	if (entry?.stream === stream && entry.processor === processor) return {status: 'found', generation, entry};

	const others = Object.values(index.snapshots).filter((e) => e?.processor === processor && e.stream !== stream);
	if (others.length === 0) {
		return {status: 'refused', reason: 'no-entry', message: `processor ${processor} has no entry`};
	}
	const streams = [...new Set(others.map((other) => other.stream))];
	const published = `this processor is published on stream ${streams.join(', ')}`;
	const message = `${published}, and the app's stream is ${stream}: contracts or finality differ`;
	return {status: 'refused', reason: 'stream-mismatch', message, streams};
}

/**
 * Returns where an entry's body is, by etherfold's rule. A body that is no URL is left for the request to fail on.
 * @param {string} location of the index, as the app gave it
 * @param {string} body
 */
export function resolveBody(location, body) {
	if (absolute(location)) return absolute(body, location) ?? body;
	const [path] = location.split(/[?#]/);
	return path.slice(0, path.lastIndexOf('/') + 1) + body;
}

/**
 * Returns an absolute URL, if the text makes one. URL.canParse would need Safari 17.
 * @param {string} text
 * @param {string} [base]
 */
function absolute(text, base) {
	try {
		return new URL(text, base).href;
	} catch {
		return undefined;
	}
}
