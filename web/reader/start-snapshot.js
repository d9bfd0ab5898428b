/** @import {Bundle} from './bundle.js' */
/** @import {Patience} from './download.js' */
/** @import {Installed} from './install.js' */
/** @import {SnapshotEntry} from './publication.js' */
/** @import {Visit} from './start.js' */
/** @import {LocalStatus, SnapshotStatus} from './status.js' */
import {installSnapshot} from './install.js';
import {checkLocal, originOf} from './local.js';
import {findGeneration, resolveBody} from './publication.js';
import {mostTelling, Refusal, refused} from './refusal.js';
import {Tries} from './tries.js';
import {inTurn} from './turns.js';
import {asWithdrawn, cutOf} from './withdrawals.js';

/**
 * @typedef {{location: string, index: string, entry: SnapshotEntry}} Offer a mirror's entry, and where its body is
 * @typedef {{installed?: Installed, local: LocalStatus}} Held
 */

const PREVIEW = /(^|\/)previews\/[^/]+\/[^/]+$/;

/**
 * Keeps the store's state, or installs the published one.
 * @param {Visit} visit
 * @param {Bundle} bundle
 * @returns {Promise<SnapshotStatus>}
 */
export async function settleSnapshot(visit, bundle) {
	const outcome = withoutInstalling(visit, await checkLocal(visit, bundle.identity));
	if (outcome) return outcome;
	return inTurn(visit, async () => {
		// Another tab may have installed it while this one waited.
		const held = await checkLocal(visit, bundle.identity);
		return withoutInstalling(visit, held) ?? install(visit, bundle, held);
	});
}

/**
 * Returns the outcome if nothing should or can be installed.
 * @param {Visit} visit
 * @param {Held} held
 * @returns {SnapshotStatus | undefined}
 */
function withoutInstalling(visit, held) {
	const {publication} = visit.status.current;
	const entry = publication.status === 'found' ? publication.entry : undefined;
	const keepable = keepableOf(visit, held);
	if (keepable) {
		const follows = visit.options.follow && entry && isNewer(entry, keepable);
		return follows ? undefined : keptLocal(keepable, entry);
	}
	if (publication.status !== 'refused') return undefined;
	return {status: 'not-bootstrapped', reason: publication.reason, message: publication.message, attempts: []};
}

/**
 * Returns what is installed, if the app may go on with it.
 * @param {Visit} visit
 * @param {Held} held
 */
function keepableOf({options}, {installed, local}) {
	return local.status === 'usable' && !options.replaceLocal ? installed : undefined;
}

/**
 * @param {Installed} installed
 * @param {SnapshotEntry} [entry]
 * @returns {SnapshotStatus & {status: 'kept-local'}}
 */
function keptLocal(installed, entry) {
	const behind = entry ? Math.max(0, blocksAhead(entry, installed)) : 0;
	return {status: 'kept-local', at: installed.takenAt.number, behind};
}

/**
 * @param {SnapshotEntry} entry
 * @param {Installed} installed
 */
function blocksAhead(entry, installed) {
	if (entry.contentHash === installed.contentHash) return 0;
	const published = cutOf(entry);
	return published === undefined ? 0 : published - (cutOf(installed) ?? installed.takenAt.number);
}

/**
 * Another snapshot at the same cut has been published in place of this one, and so is newer too.
 * @param {SnapshotEntry} entry
 * @param {Installed} installed
 */
function isNewer(entry, installed) {
	return entry.contentHash !== installed.contentHash && blocksAhead(entry, installed) >= 0;
}

/**
 * @param {Visit} visit
 * @param {Bundle} bundle
 * @param {Held} held
 * @returns {Promise<SnapshotStatus>}
 */
async function install(visit, bundle, held) {
	const keepable = keepableOf(visit, held);
	const tries = new Tries(offers(visit, bundle, keepable), {...visit.options, severalHosts: visit.mirrors.count > 1});
	const {attempts} = tries;
	/** @type {SnapshotEntry | undefined} */
	let firstEntry;
	for await (const {offer, patience} of tries) {
		firstEntry ??= offer.entry;
		try {
			await refuseWithdrawn(visit, offer, held);
			const at = (await installOffer(visit, bundle, offer, patience)).takenAt.number;
			visit.status.update({local: {status: 'usable', at, checked: true}});
			const why = held.installed && held.local.status === 'withdrawn' && {replaced: asWithdrawn(held.installed)};
			return {status: 'bootstrapped', at, from: offer.location, attempts, ...why};
		} catch (error) {
			tries.giveUp(offer, error);
		}
	}
	if (keepable) return {...keptLocal(keepable, firstEntry), attempts};
	return {status: 'not-bootstrapped', ...mostTelling(attempts), attempts};
}

/**
 * A mirror may be behind the others, so each is held to its own index's entry.
 * @param {Visit} visit
 * @param {Bundle} bundle
 * @param {Installed} [keepable] only a newer snapshot may replace it
 * @returns {AsyncGenerator<Offer>}
 */
async function* offers({mirrors, stream}, {identity}, keepable) {
	for await (const {location, index} of mirrors) {
		const found = findGeneration(index, stream.digest, identity);
		if (found.status !== 'found' || (keepable && !isNewer(found.entry, keepable))) continue;
		yield {location: resolveBody(location, found.entry.body), index: location, entry: found.entry};
	}
}

/**
 * Production's index never names a withdrawn snapshot, so a first visit to it reads no ledger.
 * A preview's index may, and so may that of a mirror or a cache that is behind.
 * @param {Visit} visit
 * @param {Offer} offer
 * @param {Held} held
 */
async function refuseWithdrawn(visit, {index, entry}, {installed, local}) {
	const returning = local.status === 'usable' || local.status === 'withdrawn';
	if (!returning && index === visit.mirrors.first?.location && !PREVIEW.test(index)) return;

	// With no word from the ledgers, only a snapshot that is known to have been withdrawn is refused.
	const known = local.status === 'withdrawn' && installed?.contentHash === entry.contentHash;
	const withdrawn = await visit.withdrawals.has(entry, [index, originOf(visit, installed)]).catch((error) => {
		refused(error);
		return known;
	});
	if (withdrawn) throw Refusal.of(asWithdrawn(entry));
}

/**
 * @param {Visit} visit
 * @param {Bundle} bundle
 * @param {Offer} offer
 * @param {Patience} patience
 */
function installOffer({options, stream, status}, {declarations}, offer, patience) {
	return installSnapshot({
		...options,
		...patience,
		...offer,
		declarations,
		finality: stream.config.finality,
		onProgress: (progress) => status.update({snapshot: {status: 'installing', from: offer.location, ...progress}}),
	});
}
