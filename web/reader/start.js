/** @import {Bundle, Processor} from './bundle.js' */
/** @import {StreamConfig} from './config.js' */
/** @import {Transfer} from './download.js' */
/** @import {Stream} from './identity.js' */
/** @import {Store} from './install.js' */
/** @import {SeedRules, StreamStore} from './seed.js' */
/** @import {Source} from './source.js' */
/** @import {Status} from './status.js' */
import {loadBundle} from './bundle.js';
import {abortedWith} from './download.js';
import {Feed} from './feed.js';
import {identifyStream} from './identity.js';
import {parseKeys} from './keys.js';
import {checkLocal, describeLocal, ofSubject, recallLocal} from './local.js';
import {Look} from './look.js';
import {generationOf, seedOf} from './manifest.js';
import {messageOf, refused} from './refusal.js';
import {checkPin} from './seed.js';
import {Site} from './site.js';
import {settleSeed} from './start-seed.js';
import {settleSnapshot} from './start-snapshot.js';

/**
 * @typedef {object} App
 * @property {string | string[]} locations of publication.json. All are asked, and the earlier are preferred
 * @property {string[]} [keys] public keys, as `efgit keygen` prints them. Only what one of them has signed is believed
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
 * @property {Feed<Status>} status
 * @property {Site} site
 */

/**
 * Starts an app from a publication: loads the bundle, asks the locations, admits a seed if asked, and keeps or
 * installs that generation's snapshot. Each refusal is on the status. Only a mistake in the options is thrown.
 * @param {App & Transfer} options
 * @returns {Starting}
 */
export function start(options) {
	const stream = checkOptions(options);
	const requests = abortedWith(options.signal);
	const visit = newVisit({...options, signal: requests.signal}, stream);
	const {status} = visit;

	async function finish() {
		try {
			const {bundle, look, seedLook} = await runSteps(visit);
			status.update({phase: 'done'});
			// A slow location may be the only one that knows of a withdrawal. The store may be closed before it tells.
			const late = [look?.hearOut(() => checkLocal(visit, look)), seedLook?.hearOut()];
			Promise.allSettled(late).then(() => requests.abort());
			return {status: status.current, processor: bundle?.processor};
		} catch (error) {
			status.update(options.signal?.aborted ? {phase: 'cancelled'} : {phase: 'failed', failure: messageOf(error)});
			requests.abort();
			throw error;
		}
	}
	return {subscribe: (listener) => status.subscribe(listener), done: finish()};
}

/**
 * Throws for a mistake in an app's options, and else returns its stream.
 * @param {App} app
 */
export function checkOptions(app) {
	parseKeys(app.keys);
	const seed = seedRulesOf(app);
	if (seed) {
		checkPin(seed);
		if (!app.store.saveSegment) throw new TypeError('a seed needs a store with hasStream and saveSegment');
	}
	return identifyStream(app.source, app.streamConfig);
}

/** @param {App} app */
function seedRulesOf({seed}) {
	return seed === true ? {} : seed;
}

/**
 * @param {Visit['options']} options
 * @param {Stream} stream
 * @returns {Visit}
 */
export function newVisit(options, stream) {
	const status = new Feed(
		/** @type {Status} */ ({phase: 'starting', stream: stream.digest, publication: {status: 'reading'}}),
	);
	return {options, stream, status, site: new Site(options.locations, options, options.keys)};
}

/**
 * @param {Visit} visit
 * @param {Bundle} [loaded] the app's bundle, if an earlier visit has loaded it
 * @returns {Promise<{bundle?: Bundle, look?: Look, seedLook?: Look}>}
 */
export async function runSteps(visit, loaded) {
	const {options, stream, status, site} = visit;
	const {store} = options;
	const seed = seedRulesOf(options);
	const seedLook = seed ? new Look(site, seedOf(stream.digest), store) : undefined;

	// The local state is described first, since that needs no answer from the publication's host.
	const local = describeLocal(await store.installed(), {stream: stream.digest}, site.keys);
	status.update({local, bundle: {status: 'loading'}});
	const bundle = await tryLoading(visit, loaded);
	const look = bundle && (await lookUp(visit, bundle));

	if (seed && seedLook) {
		status.update({seed: {status: 'installing'}});
		status.update({seed: await settleSeed(visit, seedLook, seed)});
	}
	if (bundle && look) await settleSnapshot(visit, look, bundle);
	return {bundle, look, seedLook};
}

/**
 * @param {Visit} visit
 * @param {Bundle} [loaded]
 */
async function tryLoading({options, status}, loaded) {
	try {
		const bundle = loaded ?? (await loadBundle(options.bundle, options));
		status.update({bundle: {status: 'loaded', processor: bundle.identity}});
		return bundle;
	} catch (error) {
		const message = 'the bundle did not load';
		status.update({
			bundle: {status: 'refused', ...refused(error)},
			publication: {status: 'refused', reason: 'no-processor-identity', message, attempts: []},
		});
	}
}

/**
 * @param {Visit} visit
 * @param {Bundle} bundle
 */
async function lookUp(visit, {identity: processor}) {
	const {options, stream, status, site} = visit;
	const subject = generationOf(stream.digest, processor);
	const look = new Look(site, subject, options.store);
	await options.store.select?.({
		scope: look.scope,
		stream: stream.digest,
		processor,
		locations: site.urls,
		keys: site.keys,
	});
	const {installed, local} = await recallLocal(visit, subject);
	status.update({local});
	await look.decide({held: ofSubject(installed, subject, site.keys)});
	return look;
}
