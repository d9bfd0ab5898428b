/** @import {Bundle, Processor} from './bundle.js' */
/** @import {StreamConfig} from './config.js' */
/** @import {Transfer} from './download.js' */
/** @import {Stream} from './identity.js' */
/** @import {Store} from './install.js' */
/** @import {Index} from './publication.js' */
/** @import {SeedRules, StreamStore} from './seed.js' */
/** @import {Source} from './source.js' */
/** @import {PublicationStatus, Status} from './status.js' */
import {loadBundle} from './bundle.js';
import {abortedWith} from './download.js';
import {identifyStream} from './identity.js';
import {describeLocal} from './local.js';
import {Mirrors} from './mirrors.js';
import {findGeneration} from './publication.js';
import {messageOf, mostTelling, refused} from './refusal.js';
import {checkPin} from './seed.js';
import {settleSeed} from './start-seed.js';
import {settleSnapshot} from './start-snapshot.js';
import {StatusFeed} from './status.js';
import {Withdrawals} from './withdrawals.js';

/**
 * @typedef {object} App
 * @property {string | string[]} locations of publication.json, in the order to try them
 * @property {Source} source
 * @property {StreamConfig} [streamConfig]
 * @property {string} bundle the location of the very file that the publisher folded with
 * @property {Store & Partial<StreamStore>} store it must be a StreamStore too for a seed
 * @property {boolean | (SeedRules & {locations?: string | string[]})} [seed] without locations, the index's seed
 * @property {boolean} [replaceLocal] installs even though the store holds this generation
 * @property {boolean} [follow] installs a newer snapshot in place of the local one, for an app that has no node
 */

/**
 * @typedef {object} Starting
 * @property {(listener: (status: Status) => void) => () => void} subscribe
 * @property {Promise<{status: Status, processor?: Processor}>} done rejects only when cancelled, or if the store fails
 */

/**
 * What the steps of one start share.
 * @typedef {object} Visit
 * @property {App & Transfer & {signal: AbortSignal}} options
 * @property {Stream} stream
 * @property {StatusFeed} status
 * @property {Mirrors} mirrors
 * @property {Withdrawals} withdrawals
 */

/**
 * Starts an app from a publication: loads the bundle, reads the index, admits a seed if asked, and keeps or
 * installs that generation's snapshot. Each refusal is on the status. Only a mistake in the options is thrown.
 * @param {App & Transfer} options
 * @returns {Starting}
 */
export function start(options) {
	const seed = seedRulesOf(options);
	if (seed) {
		checkPin(seed);
		if (!options.store.saveSegment) throw new TypeError('a seed needs a store with hasStream and saveSegment');
	}
	const stream = identifyStream(options.source, options.streamConfig);
	const status = new StatusFeed({phase: 'starting', stream: stream.digest, publication: {status: 'reading'}});
	return {subscribe: (listener) => status.subscribe(listener), done: finish(options, stream, status)};
}

/** @param {App} app */
function seedRulesOf({seed}) {
	return seed === true ? {} : seed;
}

/**
 * @param {App & Transfer} options
 * @param {Stream} stream
 * @param {StatusFeed} status
 */
async function finish(options, stream, status) {
	const requests = abortedWith(options.signal);
	try {
		const processor = await runSteps({...options, signal: requests.signal}, stream, status);
		status.update({phase: 'done'});
		return {status: status.current, processor};
	} catch (error) {
		status.update(options.signal?.aborted ? {phase: 'cancelled'} : {phase: 'failed', failure: messageOf(error)});
		throw error;
	} finally {
		// A location that was overtaken may still be waited for.
		requests.abort();
	}
}

/**
 * @param {Visit['options']} options
 * @param {Stream} stream
 * @param {StatusFeed} status
 */
async function runSteps(options, stream, status) {
	const mirrors = new Mirrors([options.locations].flat(), options);

	// The local state is described first, since that needs no answer from the publication's host.
	const installed = await options.store.installed();
	status.update({local: describeLocal(installed, stream.digest), bundle: {status: 'loading'}});
	const bundle = await tryLoading(options, status);
	status.update({local: describeLocal(installed, stream.digest, bundle?.identity)});

	status.update({publication: await lookUp(mirrors, stream, bundle)});
	const visit = {options, stream, status, mirrors, withdrawals: new Withdrawals(mirrors.first?.location, options)};

	const seed = seedRulesOf(options);
	if (seed) {
		status.update({seed: {status: 'installing'}});
		status.update({seed: await settleSeed(visit, seed)});
	}
	if (bundle) status.update({snapshot: await settleSnapshot(visit, bundle)});
	return bundle?.processor;
}

/**
 * @param {App & Transfer} options
 * @param {StatusFeed} status
 */
async function tryLoading(options, status) {
	try {
		const bundle = await loadBundle(options.bundle, options);
		status.update({bundle: {status: 'loaded', processor: bundle.identity}});
		return bundle;
	} catch (error) {
		status.update({bundle: {status: 'refused', ...refused(error)}});
	}
}

/**
 * @param {Mirrors} mirrors
 * @param {Stream} stream
 * @param {Bundle | undefined} bundle
 * @returns {Promise<PublicationStatus>}
 */
async function lookUp(mirrors, {digest}, bundle) {
	/** @param {Index} index */
	const hasEntry = (index) => !bundle || findGeneration(index, digest, bundle.identity).status === 'found';
	const attempts = await mirrors.chooseFirst(hasEntry);
	if (!mirrors.first) return {status: 'refused', ...mostTelling(attempts), attempts};
	const {location: from, index} = mirrors.first;
	if (bundle) return {...findGeneration(index, digest, bundle.identity), from, attempts};
	return {status: 'refused', reason: 'no-processor-identity', message: 'the bundle did not load', from, attempts};
}
