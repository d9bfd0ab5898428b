import {byCodeUnit, simpleHash} from './canonical.js';
import {keccak256} from './keccak.js';
import {Refusal} from './refusal.js';

/**
 * @typedef {{name?: string, type: string, indexed?: boolean, components?: readonly Parameter[]}} Parameter
 * @typedef {{type: string, name?: string, inputs?: readonly Parameter[], anonymous?: boolean} & Partial<Range>} AbiItem
 * @typedef {{address?: string, abi: readonly AbiItem[], startBlock?: number}} Contract
 * @typedef {{chainId: string, genesisHash?: string, contracts: Contract | readonly Contract[]}} Source
 * @typedef {{startBlock: number, hash: string, streamHash?: string, legacyHash?: string}} SourceHash
 * @typedef {{firstBlock: number, lastBlock?: number}} Range
 */

/**
 * Returns the hashes of a source: one for its list of contracts, then one for each event.
 * @param {Source} source
 * @returns {SourceHash[]}
 */
export function sourceHashes(source) {
	const skeleton = simpleHash(skeletonOf(source));
	const entries = eventsOf(source).map(({address, signature, shape, topic0, firstBlock, lastBlock}) => ({
		startBlock: firstBlock,
		hash: simpleHash({address, signature, shape, firstBlock, lastBlock}),
		streamHash: simpleHash({address, topic0, firstBlock, lastBlock}),
	}));
	entries.sort((a, b) => a.startBlock - b.startBlock || byCodeUnit(a.hash, b.hash));
	return [{startBlock: 0, hash: skeleton, streamHash: skeleton, legacyHash: simpleHash(source)}, ...entries];
}

/**
 * Returns the block that an app without a snapshot indexes from.
 * @param {Source} source
 */
export function defaultFromBlock(source) {
	const starts = [source.contracts].flat().map(({startBlock}) => startBlock ?? 0);
	return starts.length > 0 ? Math.min(...starts) : 0;
}

/** @param {Source} source */
export function skeletonOf({chainId, genesisHash, contracts}) {
	const outline =
		'abi' in contracts
			? {startBlock: contracts.startBlock}
			: contracts.map(({address, startBlock}) => ({address, startBlock}));
	return {chainId, genesisHash, contracts: outline};
}

/**
 * Returns each event of each contract, with the one range of blocks that it is indexed over.
 * @param {Source} source
 */
export function eventsOf(source) {
	return [source.contracts].flat().flatMap(({address, abi, startBlock}) => {
		/** @type {Map<string, AbiItem[]>} */
		const groups = new Map();
		for (const item of abi.filter(({type}) => type === 'event')) {
			const signature = `${item.name}${typeList(item.inputs)}`;
			groups.set(signature, [...(groups.get(signature) ?? []), item]);
		}
		return Array.from(groups, ([signature, items]) => {
			const {anonymous, inputs} = items[0];
			const ranges = items.map((item) => rangeOf(item, startBlock ?? 0, signature));
			return {
				address,
				signature,
				shape: {anonymous: anonymous ?? false, inputs: (inputs ?? []).map(shapeOf)},
				topic0: anonymous ? undefined : `0x${keccak256(signature)}`,
				...merge(ranges, signature),
			};
		});
	});
}

/**
 * @param {readonly Parameter[]} parameters
 * @returns {string}
 */
function typeList(parameters = []) {
	const types = parameters.map(({type, components}) =>
		type.startsWith('tuple') ? typeList(components) + type.slice('tuple'.length) : type,
	);
	return `(${types.join(',')})`;
}

/**
 * @param {Parameter} parameter
 * @returns {Parameter}
 */
function shapeOf({name, type, indexed, components}) {
	return {name: name ?? '', type, indexed: indexed ?? false, components: components?.map(shapeOf)};
}

/**
 * @param {AbiItem} item
 * @param {number} startBlock
 * @param {string} signature
 * @returns {Range}
 */
function rangeOf(item, startBlock, signature) {
	for (const bound of [item.firstBlock, item.lastBlock]) {
		if (bound !== undefined && !(Number.isSafeInteger(bound) && bound >= 0)) {
			throw new Refusal('invalid-block-number', `${signature} has the bound ${bound}, which is no block number`);
		}
	}
	const {firstBlock = startBlock, lastBlock} = item;
	if (lastBlock !== undefined && lastBlock < firstBlock) {
		throw new Refusal('inverted-range', `${signature} ends at block ${lastBlock}, before it starts at ${firstBlock}`);
	}
	return {firstBlock, lastBlock};
}

/**
 * @param {Range[]} ranges
 * @param {string} signature
 * @returns {Range}
 */
function merge(ranges, signature) {
	const [{firstBlock}] = ranges.sort((a, b) => a.firstBlock - b.firstBlock);
	if (ranges.some((range) => range.lastBlock === undefined)) return {firstBlock};
	let lastBlock = firstBlock;
	for (const range of ranges) {
		if (range.firstBlock > lastBlock + 1) {
			throw new Refusal('range-gap', `${signature} has no range between blocks ${lastBlock} and ${range.firstBlock}`);
		}
		lastBlock = Math.max(lastBlock, Number(range.lastBlock));
	}
	return {firstBlock, lastBlock};
}
