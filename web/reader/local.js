/** @import {Installed} from './install.js' */
/** @import {Visit} from './start.js' */
/** @import {LocalStatus} from './status.js' */
import {refused} from './refusal.js';
import {asWithdrawn} from './withdrawals.js';

/**
 * Says what a store's rows are to this app, as far as that can be told with no index.
 * @param {Installed | undefined} installed
 * @param {string} stream the app's digest
 * @param {string} [processor] the identity of the app's bundle, once that has loaded
 * @returns {LocalStatus}
 */
export function describeLocal(installed, stream, processor) {
	if (!installed) return {status: 'empty'};
	if (installed.stream !== stream || (processor && installed.processor !== processor)) {
		return {status: 'other-generation', stream: installed.stream, processor: installed.processor};
	}
	if (installed.withdrawn) return {status: 'withdrawn', ...asWithdrawn(installed)};
	return processor ? {status: 'usable', at: installed.takenAt.number, checked: false} : {status: 'unconfirmed'};
}

/**
 * Reads what the store holds now, asks the ledger about it, and puts the result on the status.
 * @param {Visit} visit
 * @param {string} processor
 */
export async function checkLocal(visit, processor) {
	const installed = await visit.options.store.installed();
	let local = describeLocal(installed, visit.stream.digest, processor);
	if (installed && local.status === 'usable' && visit.mirrors.first) local = await askLedgers(visit, installed);
	visit.status.update({local});

	const newlyWithdrawn = installed && !installed.withdrawn && local.status === 'withdrawn';
	if (newlyWithdrawn) await visit.options.store.markWithdrawn?.(installed.contentHash);
	return {installed, local};
}

/**
 * @param {Visit} visit
 * @param {Installed} installed
 * @returns {Promise<LocalStatus>}
 */
async function askLedgers(visit, installed) {
	const at = installed.takenAt.number;
	try {
		const withdrawn = await visit.withdrawals.has(installed, [originOf(visit, installed)]);
		return withdrawn ? {status: 'withdrawn', ...asWithdrawn(installed)} : {status: 'usable', at, checked: true};
	} catch (error) {
		return {status: 'usable', at, checked: false, ...refused(error)};
	}
}

/**
 * Returns the location of the index that a body was installed from, if the app still uses it.
 * A host that missed a publication does not withdraw it, so only that ledger is sure to know.
 * @param {Visit} visit
 * @param {{index?: string}} [installed]
 */
export function originOf({options}, installed) {
	return [options.locations].flat().find((location) => location === installed?.index);
}
