// What must be true of an entry, by the rules of Flaws and CheckSnapshot in Go.

/** @import {Seed} from '../reader/admission.js' */
/** @import {Installed} from '../reader/install.js' */
import {generationDigest} from '../reader/identity.js';
import {Refusal} from '../reader/refusal.js';

const TEXTS = ['stream', 'body', 'contentHash', 'savedAt'];
const NAMED_BY_HASH = /(?:^|\/)(?:state|seed)-([\da-f]{64})[^/]*$/;

/**
 * Returns what is wrong with a snapshot's entry, as far as that is known without a download.
 * @param {string} key
 * @param {any} entry
 */
export function snapshotFlaw(key, entry) {
	const integers = ['takenAt.number', 'takenAt.timestamp', 'floor', 'cut'];
	const flaw = flawOf(entry, [...TEXTS, 'processor', 'takenAt.hash'], integers);
	if (flaw || key === generationDigest(entry.stream, entry.processor)) return flaw;
	return 'its key is not the digest of its stream and processor, so no app finds it';
}

/**
 * The same for a seed's.
 * @param {string} key
 * @param {any} entry
 */
export function seedFlaw(key, entry) {
	const flaw = flawOf(entry, TEXTS, ['coverage.fromBlock', 'coverage.toBlock', 'events']);
	if (flaw || key === entry.stream) return flaw;
	return 'its key is not its stream, so no app finds it';
}

/**
 * @param {any} entry
 * @param {string[]} texts the members that must be text
 * @param {string[]} integers
 */
function flawOf(entry, texts, integers) {
	const invalid = [
		...texts.filter((path) => typeof memberAt(entry, path) !== 'string'),
		...integers.filter((path) => !Number.isSafeInteger(memberAt(entry, path))),
	];
	if (invalid.length > 0) return `the entry has no valid ${invalid.join(', ')}`;
	const digits = NAMED_BY_HASH.exec(entry.body)?.[1];
	if (!digits || entry.contentHash === `sha256:${digits}`) return undefined;
	return `the entry has ${entry.contentHash} as contentHash, and its body is named as sha256:${digits}`;
}

/**
 * Returns the blocks that a snapshot covers, under the names that its entry has for them.
 * @param {Installed} snapshot
 */
export const spanOf = ({floor, cursor}) => ({floor, cut: cursor && JSON.parse(cursor.value).lastToBlock});

/**
 * Returns all that a snapshot's entry must say of it, but its hash and processor, which its install checks.
 * @param {Installed} snapshot
 */
export const snapshotFacts = (snapshot) => ({
	...spanOf(snapshot),
	'takenAt.number': snapshot.takenAt.number,
	'takenAt.hash': snapshot.takenAt.hash,
	'takenAt.timestamp': snapshot.takenAt.timestamp,
});

/** @param {Partial<Seed> | null} seed */
export const seedFacts = (seed) => ({
	stream: seed?.streamDigest,
	events: seed?.eventStream?.length,
	'coverage.fromBlock': seed?.coverage?.fromBlock,
	'coverage.toBlock': seed?.coverage?.toBlock,
});

/**
 * Throws a Refusal that names each member in which an entry differs from its body.
 * @param {object} entry
 * @param {Record<string, unknown>} facts of the body
 */
export function requireAgreement(entry, facts) {
	const differences = Object.entries(facts).flatMap(([path, fact]) => {
		const stated = memberAt(entry, path);
		return stated === fact ? [] : `the entry has ${stated} as ${path}, and its body has ${fact ?? 'none'}`;
	});
	if (differences.length > 0) throw new Refusal('entry-mismatch', differences.join('; '));
}

/** @type {(entry: any, path: string) => unknown} */
const memberAt = (entry, path) => path.split('.').reduce((value, name) => value?.[name], entry);
