/** @import {Bundle} from './bundle.js' */
/** @import {Patience, Transfer} from './download.js' */
/** @import {Install, Installed} from './install.js' */
/** @import {Local} from './local.js' */
/** @import {Look, Offer} from './look.js' */
/** @import {SnapshotEntry} from './publication.js' */
/** @import {Visit} from './start.js' */
/** @import {PublicationStatus, SnapshotStatus} from './status.js' */
import {fetchChecked} from './checked.js';
import {blocksAhead, isBehind} from './epochs.js';
import {installSnapshot} from './install.js';
import {checkLocal} from './local.js';
import {urlOf} from './locations.js';
import {announce} from './news.js';
import {installPatches, patchesFrom} from './patches.js';
import {mostTelling, Refusal} from './refusal.js';
import {takeFirst} from './tries.js';
import {inTurn} from './turns.js';
import {asWithdrawn} from './withdrawals.js';

/**
 * Keeps the store's state or installs the published one, and puts the outcome on the status.
 * @param {Visit} visit
 * @param {Look} look
 * @param {Bundle} bundle
 * @returns {Promise<void>}
 */
export async function settleSnapshot(visit, look, bundle) {
	let snapshot = withoutInstalling(visit, look, await checkLocal(visit, look));
	snapshot ??= await inTurn(visit, async () => {
		// Another tab may have installed it while this one waited.
		const held = await checkLocal(visit, look);
		return withoutInstalling(visit, look, held) ?? install(visit, look, bundle, held);
	});
	const withdrawn = visit.status.current.local?.status === 'withdrawn';
	// A slow location may have told of a new epoch during the install.
	if (withdrawn && snapshot.status === 'bootstrapped') return settleSnapshot(visit, look, bundle);

	visit.status.update({snapshot});
	if (snapshot.status === 'bootstrapped') announce(visit.options.store, snapshot.changes);
	else if (withdrawn) announce(visit.options.store);
}

/**
 * Puts the lookup on the status, and returns the outcome if nothing should or can be installed.
 * @param {Visit} visit
 * @param {Look} look
 * @param {Local} held
 * @returns {SnapshotStatus | undefined}
 */
function withoutInstalling({options, status}, look, held) {
	const usable = usableOf(held);
	const best = look.best(usable);
	const publication = lookupOf(look, best);
	status.update({publication});

	if (usable && !options.replaceLocal) {
		const replaces = best && (held.foreign || options.follow) && mayReplace(best, held, options);
		return replaces ? undefined : keptLocal(usable, best);
	}
	if (publication.status !== 'refused') return undefined;
	return {status: 'not-bootstrapped', reason: publication.reason, message: publication.message, attempts: []};
}

/**
 * @param {Look} look
 * @param {Offer | undefined} best
 * @returns {PublicationStatus}
 */
function lookupOf(look, best) {
	const attempts = look.attempts();
	if (!best) return {...look.lack(), attempts};
	const entry = /** @type {SnapshotEntry} */ (best.entry);
	return {status: 'found', generation: look.subject.key, entry, epoch: best.line.epoch, from: best.index, attempts};
}

/** @param {Local} held */
function usableOf({installed, local}) {
	return local.status === 'usable' ? installed : undefined;
}

/**
 * Within an epoch a tab never goes back. An index has no epoch, so there replaceLocal takes whatever it names.
 * @param {Offer} offer
 * @param {Local} held
 * @param {{replaceLocal?: boolean}} options
 */
function mayReplace({entry, manifest}, held, {replaceLocal}) {
	const usable = usableOf(held);
	if (!usable || held.foreign) return true;
	if (replaceLocal) return !manifest || !isBehind(entry, usable);
	return entry.contentHash !== usable.contentHash && !isBehind(entry, usable);
}

/**
 * @param {Installed} installed
 * @param {Offer} [best]
 * @returns {SnapshotStatus & {status: 'kept-local'}}
 */
function keptLocal(installed, best) {
	const behind = best ? Math.max(0, blocksAhead(best.entry, installed)) : 0;
	return {status: 'kept-local', at: installed.takenAt.number, behind};
}

/**
 * @param {Visit} visit
 * @param {Look} look
 * @param {Bundle} bundle
 * @param {Local} held
 * @returns {Promise<SnapshotStatus>}
 */
async function install(visit, look, bundle, held) {
	const {options, site} = visit;
	const usable = usableOf(held);
	async function* offers() {
		for await (const offer of look.offers({patient: !usable})) {
			if (mayReplace(offer, held, options)) yield offer;
		}
	}
	const hosts = {...options, severalHosts: site.locations.length > 1};
	const patched = await takeFirst(patchOffers(offers(), held, options), hosts, (offer, how) => {
		return installPatches(offer.held, offer.patches, installOf(visit, bundle, offer, how));
	});
	if (patched.taken) {
		await checkLocal(visit, look);
		const {offer, result} = patched.taken;
		const {installed, changes} = result;
		return {
			status: 'bootstrapped',
			at: installed.takenAt.number,
			from: offer.location,
			attempts: patched.attempts,
			changes,
		};
	}

	const whole = await takeFirst(offers(), hosts, async (offer, how) => {
		if (offer.withdrawn) throw Refusal.of(asWithdrawn(offer.entry));
		if (!site.keys || options.store.hidesUncommitted) return installSnapshot(installOf(visit, bundle, offer, how));
		const body = await fetchChecked(offer, 'snapshot', how);
		return installSnapshot(installOf(visit, bundle, offer, {...how, fetch: async () => new Response(body)}));
	});
	const {taken} = whole;
	const attempts = [...patched.attempts, ...whole.attempts];
	if (taken) {
		await checkLocal(visit, look);
		const {local} = held;
		const why = local.status === 'withdrawn' && {replaced: {reason: local.reason, message: local.message}};
		return {status: 'bootstrapped', at: taken.result.takenAt.number, from: taken.offer.location, attempts, ...why};
	}
	if (usable && (!options.replaceLocal || attempts.length === 0)) {
		return {...keptLocal(usable, look.best(usable)), attempts};
	}
	return {status: 'not-bootstrapped', ...mostTelling(attempts), attempts};
}

/**
 * Yields each location whose patches lead from the state that is held to the entry that the tab would install.
 * @param {AsyncIterable<Offer>} offers
 * @param {Local} local
 * @param {Visit['options']} options
 */
async function* patchOffers(offers, local, {store, replaceLocal}) {
	const held = usableOf(local);
	if (!held || local.foreign || replaceLocal || !store.beginPatch) return;
	let wanted;
	const tried = new Set();
	for await (const offer of offers) {
		if (offer.withdrawn || tried.has(offer.index)) continue;
		tried.add(offer.index);
		wanted ??= offer.entry.contentHash;
		// One key answers for all of a store's rows, so that they go when that key is dropped.
		if (offer.line.signer && offer.line.signer !== held.line?.signer) continue;
		const patches = offer.entry.contentHash === wanted ? patchesFrom(held, offer) : [];
		if (patches.length > 0) yield {...offer, location: patches[patches.length - 1].location, held, patches};
	}
}

/**
 * @param {Visit} visit
 * @param {Bundle} bundle
 * @param {Offer} offer
 * @param {Transfer & Patience} transfer
 * @returns {Install & Transfer & Patience}
 */
function installOf({options, stream, status}, {declarations}, offer, transfer) {
	return {
		...transfer,
		store: options.store,
		location: offer.location,
		entry: /** @type {SnapshotEntry} */ (offer.entry),
		index: urlOf(offer.index),
		line: offer.line,
		digest: offer.manifest?.digest,
		declarations,
		finality: stream.config.finality,
		onProgress: (progress) => status.update({snapshot: {status: 'installing', from: offer.location, ...progress}}),
	};
}
