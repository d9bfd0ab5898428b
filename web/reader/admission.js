/** @import {StreamConfig} from './config.js' */
/** @import {Stream} from './identity.js' */
/** @import {SourceHash} from './source.js' */
import {simpleHash} from './canonical.js';
import {resolveConfig} from './config.js';
import {streamDigest} from './identity.js';
import {isObject, parseDocument} from './json.js';
import {messageOf, Refusal} from './refusal.js';

/** @typedef {{blockNumber: number, blockHash: string, logIndex: number, [member: string]: unknown}} LogEvent */

/**
 * @typedef {object} Seed
 * @property {number} chainHeadAtCapture
 * @property {{chainId: string, genesisHash?: string}} [chain]
 * @property {StreamConfig} streamConfig
 * @property {string} streamDigest
 * @property {{fromBlock: number, toBlock: number}} coverage
 * @property {{source: SourceHash[], config: string}} context
 * @property {LogEvent[]} eventStream
 */

/**
 * Returns the seed in some inflated bytes if an app on this stream may take it, and else throws a Refusal.
 * The checks are etherfold's, in its order, which decides the reason when several apply.
 * @param {Uint8Array} bytes
 * @param {Stream} stream
 * @param {number} reachBackTo
 * @returns {Seed}
 */
export function admit(bytes, stream, reachBackTo) {
	const seed = parseSeed(bytes);
	const {fromBlock, toBlock} = seed.coverage;
	checkLabels(seed);
	if (seed.streamDigest !== stream.digest) throw mismatch(seed, stream);
	if (fromBlock > reachBackTo) {
		throw new Refusal('does-not-reach-back', `it starts at block ${fromBlock}, and the app at block ${reachBackTo}`);
	}
	checkEvents(seed);
	const {finality} = stream.config;
	if (seed.chainHeadAtCapture - toBlock < finality) {
		const message = `it ends at block ${toBlock}, less than ${finality} below the tip ${seed.chainHeadAtCapture}`;
		throw new Refusal('inside-reorg-window', message);
	}
	return seed;
}

/** @param {Uint8Array} bytes */
function parseSeed(bytes) {
	const root = parseDocument(bytes);
	const valid =
		isObject(root) &&
		root.format === 1 &&
		[root.producer, root.streamConfig, root.streamDigest, root.coverage, root.context].every(Boolean) &&
		[root.eventStream, root.context.source].every(Array.isArray) &&
		[root.chainHeadAtCapture, root.coverage.fromBlock, root.coverage.toBlock].every((n) => typeof n === 'number');
	if (!valid) throw new Refusal('unreadable-format', 'it is not a seed of format 1');
	return /** @type {Seed} */ (root);
}

/** @param {Seed} seed */
function checkLabels(seed) {
	/** @type {(what: string, label: unknown, compute: () => string) => void} */
	const check = (what, label, compute) => {
		let computed;
		try {
			computed = compute();
		} catch (error) {
			throw new Refusal('unreadable-format', `its ${what} cannot be worked out: ${messageOf(error)}`);
		}
		if (label !== computed) throw new Refusal('incoherent', `its ${what} is not ${computed}, which its fields give`);
	};
	check('streamDigest', seed.streamDigest, () => streamDigest(seed.context.source, seed.streamConfig));
	check('context.config', seed.context.config, () => simpleHash(resolveConfig(seed.streamConfig)));
}

/**
 * Names how a seed of another stream differs.
 * @param {Seed} seed
 * @param {Stream} stream
 */
function mismatch(seed, stream) {
	const {chain} = seed;
	const {chainId, genesisHash} = stream.source;
	const streams = `its stream is ${seed.streamDigest}, and the app's is ${stream.digest}`;
	const otherGenesis = chain?.genesisHash && genesisHash && chain.genesisHash !== genesisHash;
	if (chain && (chain.chainId !== chainId || otherGenesis)) {
		return new Refusal('chain-mismatch', `it is of another chain: ${streams}`);
	}
	if (seed.context.config !== stream.configHash) {
		return new Refusal('stream-config', `it has another finality or other filters: ${streams}`);
	}
	return lacksSomething(seed, stream.sourceHashes)
		? new Refusal('seed-covers-less', `it lacks logs that the app indexes: ${streams}`)
		: new Refusal('seed-covers-more', `it may hold logs that the app does not index: ${streams}`);
}

/**
 * @param {Seed} seed
 * @param {SourceHash[]} ours
 */
function lacksSomething({context: {source: theirs}, coverage}, ours) {
	/** @type {(wanted: SourceHash[], held: SourceHash[], member: 'hash' | 'streamHash') => boolean} */
	const misses = (wanted, held, member) => {
		const hashes = new Set(held.map((entry) => entry[member]));
		return wanted.some((entry) => entry.startBlock <= coverage.toBlock && !hashes.has(entry[member]));
	};
	if (theirs.length === 1 && theirs[0].startBlock === 0 && theirs[0].streamHash === undefined) {
		return theirs[0].hash !== ours[0].legacyHash;
	}
	if (theirs.every((entry) => entry.streamHash !== undefined)) return misses(ours, theirs, 'streamHash');
	return misses(ours, theirs, 'hash') || misses(theirs, ours, 'hash');
}

/** @param {Seed} seed */
function checkEvents({eventStream, coverage}) {
	const seen = new Set();
	/** @type {Partial<LogEvent> & {blockNumber: number, logIndex: number}} */
	let last = {blockNumber: -1, logIndex: -1};

	/** @param {LogEvent} event */
	const faultOf = (event) => {
		const {blockNumber, blockHash, logIndex, removed} = event ?? {};
		if (typeof blockNumber !== 'number' || typeof logIndex !== 'number' || typeof blockHash !== 'string') {
			return 'is not a log';
		}
		if (blockNumber < coverage.fromBlock || blockNumber > coverage.toBlock) return 'is outside the coverage';
		if (removed) return 'is a retraction';
		const sameBlock = blockNumber === last.blockNumber;
		if (blockNumber < last.blockNumber || (sameBlock && logIndex <= last.logIndex)) return 'is out of order';
		if (sameBlock && last.blockHash !== undefined && blockHash !== last.blockHash) {
			return `gives block ${blockNumber} a second hash`;
		}
		const key = `${logIndex} ${blockHash}`;
		if (seen.has(key)) return 'repeats an earlier one';
		seen.add(key);
	};

	for (const [i, event] of eventStream.entries()) {
		const fault = faultOf(event);
		if (fault) throw new Refusal('incoherent', `event ${i} ${fault}`);
		last = event;
	}
}
