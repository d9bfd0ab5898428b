/** @import {Held, Seen} from './epochs.js' */
/** @import {Installed} from './install.js' */
/** @import {Look} from './look.js' */
/** @import {Subject} from './manifest.js' */
/** @import {Refused} from './refusal.js' */
/** @import {Visit} from './start.js' */
/** @import {LocalStatus} from './status.js' */
import {standingOf} from './epochs.js';
import {isVouchedFor} from './keys.js';
import {urlOf} from './locations.js';
import {remember} from './notes.js';
import {asWithdrawn} from './withdrawals.js';

/**
 * @typedef {object} Local
 * @property {Installed} [installed]
 * @property {LocalStatus} local
 * @property {boolean} [foreign] its rows came from another site, and give way to any of this one's
 */

/**
 * Says what a store's rows are to this app, as far as the rows themselves can tell.
 * @param {Installed | undefined} installed
 * @param {{stream: string, processor?: string}} app with the identity of its bundle, once that has loaded
 * @param {string[] | undefined} keys
 * @returns {LocalStatus}
 */
export function describeLocal(installed, {stream, processor}, keys) {
	if (!installed) return {status: 'empty'};
	if (installed.stream !== stream || (processor && installed.processor !== processor)) {
		return {status: 'other-generation', stream: installed.stream, processor: installed.processor};
	}
	if (!isVouchedFor(installed, keys)) return {status: 'unsigned'};
	if (installed.withdrawn) return {status: 'withdrawn', ...asWithdrawn(installed)};
	return processor ? {status: 'usable', at: installed.takenAt.number, checked: false} : {status: 'unconfirmed'};
}

/**
 * Reads what the store holds, and judges it by what the tab has seen before. It asks no host.
 * @param {Pick<Visit, 'options' | 'site'>} visit
 * @param {Subject} subject
 * @returns {Promise<Local>}
 */
export async function recallLocal({options: {store}, site}, subject) {
	const installed = await store.installed();
	const local = describeLocal(installed, subject, site.keys);
	if (!installed || local.status !== 'usable') return {installed, local};

	const seen = await remember(store, site.scopeOf(subject), (/** @type {Seen | undefined} */ old) => old);
	const standing = standingOf(installed, seen, site.urls);
	if (seen && standing === 'superseded') return {installed, local: asSuperseded(installed, seen)};
	return {installed, local, foreign: standing === 'foreign'};
}

/**
 * Returns what is installed, if it is of this generation and the build may use it.
 * The content hash of unsigned rows proves nothing, since a forged patch can claim any.
 * @param {Installed | undefined} installed
 * @param {Subject} subject
 * @param {string[] | undefined} keys
 */
export function ofSubject(installed, {stream, processor}, keys) {
	const isOfGeneration = installed?.stream === stream && installed.processor === processor;
	return isOfGeneration && isVouchedFor(installed, keys) ? installed : undefined;
}

/**
 * Reads what the store holds now, judges it by the locations' answers, and puts the result on the status.
 * @param {Visit} visit
 * @param {Look} look
 * @returns {Promise<Local>}
 */
export async function checkLocal(visit, look) {
	const {store} = visit.options;
	const installed = await store.installed();
	await look.weigh(ofSubject(installed, look.subject, visit.site.keys));

	let local = describeLocal(installed, look.subject, visit.site.keys);
	const usable = installed && local.status === 'usable';
	if (usable) local = await judge(visit, look, installed);
	visit.status.update({local});
	if (usable && local.status === 'withdrawn') await store.markWithdrawn?.(installed.contentHash);
	return {installed, local, foreign: usable && look.standingOf(installed) === 'foreign'};
}

/**
 * @param {Visit} visit
 * @param {Look} look
 * @param {Installed} installed
 * @returns {Promise<LocalStatus>}
 */
async function judge(visit, look, installed) {
	const at = installed.takenAt.number;
	const standing = look.standingOf(installed);
	if (look.seen && standing === 'superseded') return asSuperseded(installed, look.seen);

	const {withdrawn, doubt} = await askLedgers(visit, look, installed, look.withoutManifest());
	if (withdrawn) return {status: 'withdrawn', ...asWithdrawn(installed)};
	return {status: 'usable', at, checked: look.isAnswered && standing === 'current' && !doubt, ...doubt};
}

/**
 * Asks some ledgers about a stored body, and with them that of the location that it came from.
 * A host that missed a publication does not withdraw it, so only that ledger is sure to know.
 * @param {Visit} visit
 * @param {Look} look
 * @param {Held} held
 * @param {string[]} locations
 * @returns {Promise<{withdrawn: boolean, doubt?: Refused}>}
 */
export async function askLedgers({site}, look, held, locations) {
	const origin = site.locations.filter((location) => held.index && urlOf(location) === urlOf(held.index));
	const asked = locations.length > 0 ? [...new Set([...locations, ...origin])] : [];
	const {withdrawn, doubts} = await look.askLedgers(held, asked);
	return {withdrawn, doubt: doubts[0] && {reason: doubts[0].reason, message: doubts[0].message}};
}

/**
 * @param {{contentHash?: string, processor?: string}} body
 * @param {Seen} seen
 * @returns {{status: 'withdrawn'} & Refused}
 */
export function asSuperseded({contentHash = 'that is stored', processor}, {epoch, since}) {
	const kind = processor === undefined ? 'seed' : 'snapshot';
	const act = epoch === 0 && since !== undefined ? 'started the site afresh' : `begun epoch ${epoch}`;
	return {
		status: 'withdrawn',
		reason: 'withdrawn',
		message: `the publisher has ${act}, after the ${kind} ${contentHash}`,
	};
}
