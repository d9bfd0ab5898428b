// Which of the locations' answers a tab may believe. Nothing here reads or writes.

/** @import {Body} from './withdrawals.js' */
import {isVouchedFor} from './keys.js';
import {urlOf} from './locations.js';
import {cutOf} from './withdrawals.js';

/**
 * A run of entries of which each continues the last. A state of another line may be wrong.
 * @typedef {object} Line
 * @property {string} scope names the subject, the list of locations and the set of keys
 * @property {number} epoch
 * @property {number} [since] if the site has started afresh, when its first known entry was saved
 * @property {string} [signer] of a body: the app's key that signed the manifest which it was taken from
 */

/**
 * What a tab remembers of a scope, beside its line. Times are in milliseconds.
 * @typedef {object} Memory
 * @property {number} [cut] the highest in this line
 * @property {number} [savedAt] the latest in any line
 * @property {string} [confirmed] the content hash of a body that came from another line, and is an entry of this one
 * @property {Record<string, string>} [withdrawn] by content hash, the location whose ledger has withdrawn it
 */

/**
 * @typedef {Line & Memory} Seen
 * @typedef {Body & {savedAt?: string}} Dated
 * @typedef {{epoch: number, entry: Dated | null}} Claim what a location offers. An index is of epoch 0
 * @typedef {Dated & {line?: Line, index?: string, withdrawn?: boolean}} Held a snapshot or a seed in a store
 */

// A host can replay any signed entry, and one that is older may be dated later by a publisher whose clock is ahead.
const CLOCKS_DIFFER_BY = 60 * 60 * 1000;

/**
 * Returns what a tab has seen once it has these claims too.
 * @param {Seen} seen
 * @param {Claim[]} claims
 * @param {{fromEveryLocation: boolean, held?: Held, hasKeys?: boolean}} context
 * @returns {Seen}
 */
export function advance(seen, claims, {fromEveryLocation, held, hasKeys}) {
	const margin = hasKeys ? CLOCKS_DIFFER_BY : 0;
	let next = seen;
	if (fromEveryLocation && claims.every((claim) => startsAfresh(claim, seen, margin))) {
		next = {scope: seen.scope, epoch: 0, since: Math.min(...claims.map(({entry}) => timeOf(entry)))};
	}
	const epoch = Math.max(...claims.filter((claim) => !predates(claim, next)).map((claim) => claim.epoch));
	if (epoch > next.epoch) next = {scope: next.scope, epoch, since: next.since, savedAt: next.savedAt};

	for (const {entry} of claims.filter((claim) => isOfLine(claim, next))) {
		if (!entry) continue;
		if (held?.contentHash && held.contentHash === entry.contentHash) next = {...next, confirmed: held.contentHash};
		// An entry that is behind may be a new site's. If its time counted, each would make the margin begin again.
		if (hasKeys && (cutOf(entry) ?? 0) < (next.cut ?? 0)) continue;
		const cut = Math.max(next.cut ?? 0, cutOf(entry) ?? 0);
		next = {...next, cut, savedAt: Math.max(next.savedAt ?? 0, timeOf(entry))};
	}
	return next;
}

/**
 * A site never goes back without a new epoch. So an entry that is behind, and yet saved later, is of a new site.
 * @param {Claim} claim
 * @param {Seen} seen
 * @param {number} margin the milliseconds by which it must be later
 */
function startsAfresh({epoch, entry}, seen, margin) {
	if (!entry) return false;
	const lowerCut = (cutOf(entry) ?? Number.POSITIVE_INFINITY) < (seen.cut ?? 0);
	const behind = epoch < seen.epoch || (epoch === seen.epoch && lowerCut);
	const savedAt = timeOf(entry) - margin;
	return behind && secondOf(savedAt) > seen.epoch && savedAt > (seen.savedAt ?? 0);
}

/**
 * Reports whether a claim is of the site that was there before a fresh start.
 * @param {Claim} claim
 * @param {Line} line
 */
function predates({epoch, entry}, {since}) {
	return since !== undefined && epoch < secondOf(since) && timeOf(entry) < since;
}

/**
 * @param {Claim} claim
 * @param {Line} line
 */
export function isOfLine(claim, line) {
	return claim.epoch === line.epoch && !predates(claim, line);
}

/**
 * Reports whether a body was installed in this line. One that an earlier reader stored is of epoch 0.
 * @param {Held} held
 * @param {Line} line
 */
export function cameIn(held, {epoch, since}) {
	return (held.line?.epoch ?? 0) === epoch && (since === undefined || held.line?.since === since);
}

/**
 * Says what a stored body is to a tab. It is foreign if it came from a site that is not among the tab's locations.
 * @param {Held} held
 * @param {Seen | undefined} seen
 * @param {string[]} urls of the locations
 * @returns {'current' | 'superseded' | 'foreign'}
 */
export function standingOf(held, seen, urls) {
	if (held.contentHash && held.contentHash === seen?.confirmed) return 'current';
	if (held.index !== undefined && !urls.includes(urlOf(held.index))) return 'foreign';
	return !seen || cameIn(held, seen) ? 'current' : 'superseded';
}

/**
 * Returns what a stored body shows to have been seen, for a store that remembers nothing else.
 * A signed body also tells a build that has changed its keys or its mirrors, so that a replay cannot move that back.
 * @param {Held | undefined} held
 * @param {string} scope
 * @param {{urls: string[], keys?: string[]}} site
 * @returns {Seen | undefined}
 */
export function seenIn(held, scope, {urls, keys}) {
	if (!held?.line) return undefined;
	const isSignedHere = keys && isVouchedFor(held, keys) && urls.includes(held.index ?? '');
	if (held.line.scope !== scope && !isSignedHere) return undefined;
	return {scope, epoch: held.line.epoch, since: held.line.since, cut: cutOf(held), savedAt: timeOf(held)};
}

/**
 * Reports whether taking an entry of the same line would be a step back.
 * @param {Dated} entry
 * @param {Dated} held
 */
export function isBehind(entry, held) {
	if (entry.contentHash === held.contentHash) return false;
	const ahead = blocksAhead(entry, held);
	return ahead < 0 || (ahead === 0 && timeOf(entry) < timeOf(held));
}

/**
 * @param {Dated} entry
 * @param {Dated} held
 */
export function blocksAhead(entry, held) {
	const published = cutOf(entry);
	if (published === undefined || entry.contentHash === held.contentHash) return 0;
	return published - (cutOf(held) ?? held.takenAt?.number ?? 0);
}

/** @param {Dated | null} entry */
function timeOf(entry) {
	return Date.parse(entry?.savedAt ?? '') || 0;
}

/**
 * An epoch is the second in which it began.
 * @param {number} time
 */
function secondOf(time) {
	return Math.floor(time / 1000);
}
