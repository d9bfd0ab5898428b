/** @import {Held} from './epochs.js' */
/** @import {Look} from './look.js' */
/** @import {Refused} from './refusal.js' */
/** @import {SeedOffer, SeedOutcome, SeedRules, StreamStore} from './seed.js' */
/** @import {Visit} from './start.js' */
/** @import {Body} from './withdrawals.js' */
import {isVouchedFor} from './keys.js';
import {askLedgers, asSuperseded} from './local.js';
import {urlOf} from './locations.js';
import {messageOf, Refusal} from './refusal.js';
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
 * @param {Look} look for the stream's seed
 * @param {SeedRules & {locations?: string | string[]}} rules
 * @returns {Promise<SeedOutcome & HeldSeed>}
 */
export async function settleSeed(visit, look, rules) {
	const {options, stream, site} = visit;
	const store = /** @type {StreamStore} */ (options.store);
	const own = rules.locations ? [rules.locations].flat() : undefined;

	// This waits for the hosts before the turn, so that other tabs do not wait for them.
	await look.decide({held: await heldIn(visit).catch(() => undefined), needsNone: true});
	await checkHeldSeed(visit, look, own);
	return inTurn(visit, async () => {
		const {withdrawn, ...doubt} = await checkHeldSeed(visit, look, own);
		const outcome = await installOffered(own ? offersAt(own) : listedSeeds(look), {
			...options,
			...rules,
			store,
			stream,
			severalHosts: (own ?? site.locations).length > 1,
			replace: withdrawn !== undefined,
			vet: (body, offer) => refuseWithdrawn(look, body, offer),
		});
		const unlisted = !own && outcome.status === 'not-installed' && outcome.reason === 'no-locations';
		if (unlisted) outcome.message = `no location has a seed of stream ${stream.digest}`;

		if (!withdrawn) return {...outcome, ...doubt};
		if (outcome.status === 'installed') return {...outcome, replaced: withdrawn};
		await store.replaceStream?.(stream.digest, []);
		return {...outcome, removed: withdrawn};
	});
}

/**
 * @param {Look} look
 * @returns {AsyncGenerator<SeedOffer>}
 */
async function* listedSeeds(look) {
	for await (const offer of look.offers({patient: look.best() !== undefined})) {
		if (offer.withdrawn) yield {...offer, refused: asWithdrawn(offer.entry)};
		else yield {...offer, index: urlOf(offer.index), refused: offer.doubt};
	}
}

/**
 * A manifest's seed is held to its hash. Any other is taken only on the ledgers' word.
 * @param {Look} look
 * @param {Body} body
 * @param {SeedOffer} offer
 */
async function refuseWithdrawn(look, body, {manifest, index}) {
	if (manifest) return;
	const {withdrawn, doubts} = await look.askLedgers(body, index ? look.withoutManifest() : look.answered());
	if (withdrawn) throw Refusal.of(asWithdrawn(body));
	if (!index && doubts.length > 0) throw Refusal.of(doubts[0]);
}

/**
 * Returns what is known of the store's seed, if it has one.
 * @param {Visit} visit
 * @returns {Promise<Held | undefined>}
 */
async function heldIn({options: {store}, stream: {digest, config}}) {
	if (!isReplaceable(store)) return (await store.hasStream?.(digest)) ? {stream: digest} : undefined;
	const seed = await store.installedSeed?.(digest);
	// A publisher cuts a seed at its tip minus the finality.
	return seed && {...seed, stream: digest, cut: seed.cut ?? (seed.tip && seed.tip - config.finality)};
}

/** @param {Partial<StreamStore>} store */
function isReplaceable(store) {
	return Boolean(store.installedSeed && store.replaceStream);
}

/**
 * @param {Visit} visit
 * @param {Look} look
 * @param {string[] | undefined} own the app's own locations of a seed
 * @returns {Promise<{withdrawn?: Refused, unchecked?: Refused}>}
 */
async function checkHeldSeed(visit, look, own) {
	let held;
	try {
		held = await heldIn(visit);
	} catch (error) {
		return {unchecked: {reason: 'subtree-unreadable', message: messageOf(error)}};
	}
	await look.weigh(held);
	if (!held) return {};

	/** @param {Refused} why */
	const wrong = ({reason, message}) => {
		return isReplaceable(visit.options.store) ? {withdrawn: {reason, message}} : {unchecked: {reason, message}};
	};
	// A seed is never patched, so its content hash shows whether it is one that has been signed since.
	const isConfirmed = held.contentHash !== undefined && held.contentHash === look.seen?.confirmed;
	if (!own && !isConfirmed && !isVouchedFor(held, visit.site.keys)) {
		return wrong({reason: 'unsigned', message: "none of the app's keys has signed for the seed that is stored"});
	}
	// An epoch says nothing of a seed that came from elsewhere, but a ledger lists every withdrawn one.
	// With keys there is no ledger, and a signed seed is the publisher's wherever it came from.
	const standing = own ? 'foreign' : look.standingOf(visit.site.keys ? {...held, index: undefined} : held);
	if (look.seen && standing === 'superseded') return wrong(asSuperseded(held, look.seen));
	if (!look.isAnswered) return {unchecked: {reason: 'unreachable', message: 'no location could be read'}};

	const ledgers = standing === 'foreign' ? look.answered() : look.withoutManifest();
	const {withdrawn, doubt} = await askLedgers(visit, look, held, ledgers);
	if (withdrawn) return wrong(asWithdrawn(held));
	return doubt ? {unchecked: doubt} : {};
}
