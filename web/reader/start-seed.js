/** @import {Refused} from './refusal.js' */
/** @import {SeedOffer, SeedOutcome, SeedRules, StreamStore} from './seed.js' */
/** @import {Visit} from './start.js' */
/** @import {Body} from './withdrawals.js' */
import {originOf} from './local.js';
import {resolveBody} from './publication.js';
import {messageOf, Refusal, refused} from './refusal.js';
import {installOffered, offersAt} from './seed.js';
import {inTurn} from './turns.js';
import {asWithdrawn} from './withdrawals.js';

/**
 * Why the seed that the store held is gone, or why it may be withdrawn and is still there.
 * @typedef {{replaced?: Refused, removed?: Refused, unchecked?: Refused}} HeldSeed
 */

/**
 * Installs a seed if the store has none, or has one that is withdrawn.
 * @param {Visit} visit
 * @param {SeedRules & {locations?: string | string[]}} rules
 * @returns {Promise<SeedOutcome & HeldSeed>}
 */
export async function settleSeed(visit, rules) {
	const {options, stream} = visit;
	const store = /** @type {StreamStore} */ (options.store);
	const own = rules.locations ? [rules.locations].flat() : undefined;

	// This reads the ledgers before the turn, so that other tabs do not wait for them.
	await checkHeldSeed(visit, store);
	return inTurn(visit, async () => {
		const {withdrawn, ...doubt} = await checkHeldSeed(visit, store);
		const outcome = await installOffered(own ? offersAt(own) : listedSeeds(visit), {
			...options,
			...rules,
			store,
			stream,
			severalHosts: (own?.length ?? visit.mirrors.count) > 1,
			replace: withdrawn !== undefined,
			vet: (body, {index}) => refuseWithdrawn(visit, body, index),
		});
		const unlisted = !own && outcome.status === 'not-installed' && outcome.reason === 'no-locations';
		if (unlisted) outcome.message = `no index lists a seed of stream ${stream.digest}`;

		if (!withdrawn) return {...outcome, ...doubt};
		if (outcome.status === 'installed') return {...outcome, replaced: withdrawn};
		await store.replaceStream?.(stream.digest, []);
		return {...outcome, removed: withdrawn};
	});
}

/**
 * Like the snapshot's entry, the seed's must be in the first valid index. Later ones only stand in for its body.
 * @param {Visit} visit
 * @returns {AsyncGenerator<SeedOffer>}
 */
async function* listedSeeds({mirrors, stream: {digest}}) {
	if (mirrors.first?.index.seeds?.[digest]?.stream !== digest) return;
	for await (const {location, index} of mirrors) {
		const entry = index.seeds?.[digest];
		if (entry?.stream === digest) yield {location: resolveBody(location, entry.body), index: location, entry};
	}
}

/**
 * An index goes on naming a withdrawn seed if there was none before it. So a seed is taken only on the ledger's word.
 * @param {Visit} visit
 * @param {Body} body
 * @param {string} [index]
 */
async function refuseWithdrawn({withdrawals}, body, index) {
	if (await withdrawals.has(body, [index])) throw Refusal.of(asWithdrawn(body));
}

/**
 * @param {Visit} visit
 * @param {StreamStore} store
 * @returns {Promise<{withdrawn?: Refused, unchecked?: Refused}>}
 */
async function checkHeldSeed(visit, store) {
	const {digest, config} = visit.stream;
	const replaceable = store.installedSeed && store.replaceStream;
	let held;
	try {
		held = replaceable ? await store.installedSeed?.(digest) : (await store.hasStream(digest)) && {};
	} catch (error) {
		return {unchecked: {reason: 'subtree-unreadable', message: messageOf(error)}};
	}
	if (!held) return {};
	if (!visit.mirrors.first) return {unchecked: {reason: 'unreachable', message: 'no index could be read'}};

	const {contentHash, cut, tip} = held;
	// A publisher cuts a seed at its tip minus the finality.
	const body = {stream: digest, contentHash, cut: cut ?? (tip && tip - config.finality)};
	try {
		if (!(await visit.withdrawals.has(body, [originOf(visit, held)]))) return {};
		return replaceable ? {withdrawn: asWithdrawn(body)} : {unchecked: asWithdrawn(body)};
	} catch (error) {
		return {unchecked: refused(error)};
	}
}
