/** @import {Transfer} from './download.js' */
/** @import {Key} from './keys.js' */
/** @import {SeedEntry, SnapshotEntry} from './publication.js' */
import {readBeside} from './beside.js';
import {generationDigest} from './identity.js';
import {isObject, parseDocument} from './json.js';
import {signerOf, unsigned} from './keys.js';
import {Refusal} from './refusal.js';

/**
 * What a tab looks for: a generation's snapshot, or with no processor a stream's seed.
 * @typedef {{key: string, stream: string, processor?: string}} Subject the key is that generation or that stream
 *
 * @typedef {SnapshotEntry | SeedEntry} Entry
 * @typedef {{epoch: number, entry: Entry | null, digest: string, patches: unknown[], signer?: string}} Manifest
 *   the signer is the app's key that has signed it
 */

const NEWLINE = 0x0a;

/**
 * @param {string} stream
 * @param {string} processor
 * @returns {Subject}
 */
export function generationOf(stream, processor) {
	return {key: generationDigest(stream, processor), stream, processor};
}

/**
 * @param {string} stream
 * @returns {Subject}
 */
export function seedOf(stream) {
	return {key: stream, stream};
}

/**
 * Reads a manifest, or throws a Refusal. It returns undefined if the site has none for this subject.
 * With keys there must be one, and one of them must have signed it.
 * @param {string} location of the index
 * @param {Subject} subject
 * @param {Transfer} transfer
 * @param {Key[]} [keys]
 * @returns {Promise<Manifest | undefined>}
 */
export async function readManifest(location, subject, transfer, keys) {
	const manifest = await readBeside(location, `efgit-manifests/${subject.key}.txt`, transfer, async (bytes) => {
		return {...parse(bytes, subject), signer: keys && (await signerOf(bytes, keys))};
	});
	if (keys && !manifest) throw unsigned(`${location} has no manifest for ${subject.key}`);
	return manifest;
}

/**
 * Only the first line counts.
 * @param {Uint8Array} bytes
 * @param {Subject} subject
 * @returns {Manifest}
 */
function parse(bytes, subject) {
	const end = bytes.indexOf(NEWLINE);
	const root = parseDocument(end < 0 ? bytes : bytes.subarray(0, end));
	const valid =
		isObject(root) &&
		root.format === 1 &&
		(subject.processor ? root.generation : root.stream) === subject.key &&
		Number.isSafeInteger(root.epoch) &&
		root.epoch >= 0 &&
		(root.entry === null || isEntryOf(root.entry, subject));
	if (!valid) throw new Refusal('unreadable-format', `it is not a manifest of format 1 for ${subject.key}`);
	return /** @type {Manifest} */ (root);
}

/**
 * @param {unknown} entry
 * @param {Subject} subject
 */
function isEntryOf(entry, {stream, processor}) {
	if (!isObject(entry) || entry.stream !== stream || entry.processor !== processor) return false;
	return typeof entry.body === 'string' && typeof entry.contentHash === 'string';
}
