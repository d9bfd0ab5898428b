/** @import {LogEvent, Seed} from './admission.js' */
/** @import {Patience, Transfer} from './download.js' */
/** @import {Line} from './epochs.js' */
/** @import {Stream} from './identity.js' */
/** @import {Manifest} from './manifest.js' */
/** @import {Attempt, Refused} from './refusal.js' */
/** @import {Body} from './withdrawals.js' */
import {admit} from './admission.js';
import {download, gather, inflate} from './download.js';
import {requireHash} from './install.js';
import {messageOf, mostTelling, Refusal} from './refusal.js';
import {contentHash} from './sha256.js';
import {takeFirst} from './tries.js';

/** @typedef {{lastFromBlock: number, lastToBlock: number, latestBlock: number, events: LogEvent[]}} Segment */

/**
 * What a store remembers of its seed. Of one that version 1 of IndexedDBStore saved, only the tip is known.
 * @typedef {{contentHash?: string, cut?: number, tip?: number, index?: string, line?: Line}} InstalledSeed
 */

/**
 * Where a seed goes. Any method may return a promise. Without the last two, a withdrawn seed cannot be replaced.
 * @typedef {object} StreamStore
 * @property {(stream: string) => Promise<boolean> | boolean} hasStream
 * @property {(stream: string, segment: Segment) => unknown} saveSegment in ascending order, with no gap
 * @property {(stream: string) => Promise<InstalledSeed | undefined> | InstalledSeed | undefined} [installedSeed]
 * @property {(stream: string, segments: Segment[], seed?: InstalledSeed) => unknown} [replaceStream] all or nothing
 */

/**
 * @typedef {object} SeedRules
 * @property {string} [expectedContentHash] the pin: no other seed is taken
 * @property {number} [reachBackTo] by default, the block that the source starts at
 * @property {number} [maxEventsPerBatch] 1000 by default; a block is never split
 */

/**
 * @typedef {{status: 'installed', from: string, at: number, reachesBackTo: number, events: number, segments: number}} Seeded
 * @typedef {(Seeded | {status: 'not-installed'} & Refused) & {attempts: Attempt[]}} SeedOutcome
 */

/**
 * @typedef {object} SeedOffer
 * @property {string} location
 * @property {string} [index] the location that has its entry, if any has
 * @property {Manifest} [manifest]
 * @property {Line} [line]
 * @property {Refused} [refused] why it is not even to be downloaded
 */

/**
 * @typedef {{stream: Stream, store: StreamStore} & SeedRules & Transfer} SeedInstall
 *
 * @typedef {object} OfferRules
 * @property {boolean} [severalHosts]
 * @property {boolean} [trustCaches] asks each location once, as etherfold does
 * @property {boolean} [replace] installs even though the store has this stream
 * @property {(seed: Body, offer: SeedOffer) => Promise<void>} [vet] throws a Refusal for a seed that must not be taken
 */

const RANKING = [
	'chain-mismatch',
	'stream-config',
	'seed-covers-less',
	'seed-covers-more',
	'does-not-reach-back',
	'inside-reorg-window',
	'incoherent',
	'integrity-mismatch',
	'too-large',
	'unreadable-format',
	'unreachable',
];

/**
 * Throws if the pin could match no seed, which is a mistake in the app and not a refusal.
 * @param {SeedRules} rules
 */
export function checkPin({expectedContentHash: pin}) {
	if (pin !== undefined && !/^sha256:[\da-f]{64}$/.test(pin)) {
		throw new TypeError(`malformed-pin: ${pin} is not "sha256:" and 64 lowercase hex digits`);
	}
}

/**
 * Saves the first seed that passes every check. Nothing is written before that, and a refusal is returned.
 * @param {{locations: string[] | AsyncIterable<string>} & SeedInstall} options
 * @returns {Promise<SeedOutcome>}
 */
export async function installSeed(options) {
	checkPin(options);
	return installOffered(offersAt(options.locations), {...options, trustCaches: true});
}

/**
 * @param {Iterable<string> | AsyncIterable<string>} locations
 * @returns {AsyncGenerator<SeedOffer>}
 */
export async function* offersAt(locations) {
	for await (const location of locations) yield {location};
}

/**
 * @param {AsyncIterable<SeedOffer>} offers
 * @param {SeedInstall & OfferRules} options
 * @returns {Promise<SeedOutcome>}
 */
export async function installOffered(offers, options) {
	/** @type {Refused | undefined} */
	let obstacle;
	// With no offer, that is the reason, whatever the store holds.
	async function* whileWanted() {
		for await (const offer of offers) {
			obstacle = options.replace ? undefined : await obstacleIn(options.store, options.stream.digest);
			if (obstacle) return;
			yield offer;
		}
	}
	const {taken, attempts} = await takeFirst(whileWanted(), options, (offer, how) => {
		return fetchSeed(offer, {...options, ...how});
	});
	if (!taken) return {status: 'not-installed', ...(obstacle ?? mostTelling(attempts, RANKING)), attempts};

	const {seed, installed} = taken.result;
	const segments = [...segmentsOf(seed, options.maxEventsPerBatch ?? 1000)];
	await save(segments, installed, options);
	return {
		status: 'installed',
		from: taken.offer.location,
		at: seed.coverage.toBlock,
		reachesBackTo: seed.coverage.fromBlock,
		events: seed.eventStream.length,
		segments: segments.length,
		attempts,
	};
}

/**
 * @param {StreamStore} store
 * @param {string} stream
 * @returns {Promise<Refused | undefined>}
 */
async function obstacleIn(store, stream) {
	try {
		const taken = await store.hasStream(stream);
		return taken ? {reason: 'subtree-not-empty', message: 'the store has this stream already'} : undefined;
	} catch (error) {
		return {reason: 'subtree-unreadable', message: messageOf(error)};
	}
}

/**
 * As in etherfold's tab, an index's seed is not held to its entry's hash. A manifest's is.
 * @param {SeedOffer} offer
 * @param {SeedInstall & OfferRules & Patience} options
 */
async function fetchSeed(offer, options) {
	const {stream, vet, expectedContentHash, reachBackTo = stream.defaultFromBlock} = options;
	if (offer.refused) throw Refusal.of(offer.refused);
	const bytes = await gather(inflate(download(offer.location, options)), 'seed', options);
	const hash = contentHash(bytes);
	if (expectedContentHash) requireHash(hash, expectedContentHash);
	if (offer.manifest?.entry) requireHash(hash, offer.manifest.entry.contentHash);
	const seed = admit(bytes, stream, reachBackTo);
	const {index, line} = offer;
	const installed = {contentHash: hash, cut: seed.coverage.toBlock, tip: seed.chainHeadAtCapture, index, line};
	await vet?.({stream: stream.digest, ...installed}, offer);
	return {seed, installed};
}

/**
 * @param {Segment[]} segments
 * @param {InstalledSeed} installed
 * @param {SeedInstall} options
 */
async function save(segments, installed, {store, stream, signal}) {
	signal?.throwIfAborted();
	if (store.replaceStream) {
		await store.replaceStream(stream.digest, segments, installed);
		return;
	}
	for (const segment of segments) {
		signal?.throwIfAborted();
		await store.saveSegment(stream.digest, segment);
	}
}

/**
 * @param {Seed} seed
 * @param {number} size
 * @returns {Generator<Segment>}
 */
function* segmentsOf({eventStream, coverage, chainHeadAtCapture: latestBlock}, size) {
	let lastFromBlock = coverage.fromBlock;
	let start = 0;
	for (let end = 1; end < eventStream.length; end++) {
		const lastToBlock = eventStream[end - 1].blockNumber;
		if (end - start < size || eventStream[end].blockNumber === lastToBlock) continue;
		yield {lastFromBlock, lastToBlock, latestBlock, events: eventStream.slice(start, end)};
		lastFromBlock = lastToBlock + 1;
		start = end;
	}
	yield {lastFromBlock, lastToBlock: coverage.toBlock, latestBlock, events: eventStream.slice(start)};
}
