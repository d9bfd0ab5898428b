/** @import {Bundle} from './bundle.js' */
/** @import {Transfer} from './download.js' */
/** @import {Changes} from './patches.js' */
/** @import {Refused} from './refusal.js' */
/** @import {App, Visit} from './start.js' */
/** @import {Status} from './status.js' */
import {abortedWith} from './download.js';
import {Feed} from './feed.js';
import {recallLocal} from './local.js';
import {generationOf} from './manifest.js';
import {onNews} from './news.js';
import {messageOf, mostTelling} from './refusal.js';
import {rest} from './rest.js';
import {checkOptions, newVisit, runSteps} from './start.js';
import {settleSnapshot} from './start-snapshot.js';
import {cutOf} from './withdrawals.js';

/**
 * What an app shows. Each change makes a new one. With neither rows nor a failure, the app is loading.
 * @typedef {object} View
 * @property {boolean} ready whether the store has rows to show: this build's, and not withdrawn
 * @property {string} [contentHash] of those rows
 * @property {number} [cut] the last block that they cover
 * @property {string} [savedAt] when they were published
 * @property {number} [age] the milliseconds since then, worked out each time that it is read
 * @property {Changes} [changes] the rows that differ from an earlier view's, if patches led from that one to this
 * @property {Refused} [failure] why the last look did not end on the published state
 */

/**
 * @typedef {object} Watching
 * @property {(listener: (view: View) => void) => () => void} subscribe calls it now, and once for each change
 * @property {() => View} getSnapshot the same object until something changes, as React requires
 * @property {() => void} stop
 */

const EVERY = 60_000;
// A body that arrives and is refused costs a whole download, so the rests after one double, up to this many times.
const MOST_DOUBLINGS = 4;
const LONGEST_TIMER = 2 ** 31 - 1;

/**
 * Keeps a store on the published state, until it is stopped. Only a mistake in the options is thrown.
 * @param {App & Transfer & {every?: number}} options every is the milliseconds between two looks
 * @returns {Watching}
 */
export function watch(options) {
	const {every = EVERY} = options;
	if (typeof every !== 'number' || !(every > 0)) throw new TypeError(`every is ${every}, and must be above 0`);
	const stream = checkOptions(options);
	const stopping = abortedWith(options.signal);
	const {signal} = stopping;

	let looks = 0;
	const watcher = new Watcher(signal, () => {
		const replaceLocal = options.replaceLocal && looks++ === 0;
		return newVisit({...options, follow: true, replaceLocal, signal}, stream);
	});
	onNews(options.store, (changes) => watcher.show({toldByAnother: true, changes}), signal);
	watcher.follow(every);
	return {
		subscribe: (listener) => watcher.views.subscribe(listener),
		getSnapshot: () => watcher.views.current,
		stop: () => stopping.abort(),
	};
}

class Watcher {
	/** @type {Feed<View>} */
	views = new Feed({ready: /** @type {boolean} */ (false)});
	/** @type {Bundle | undefined} */
	#bundle;
	/** @type {string | undefined} set once the store reads this build's rows */
	#processor;
	/** @type {Visit | undefined} the latest */
	#visit;
	/** @type {Refused | undefined} */
	#failure;
	/** @type {Changes | undefined} the latest that this tab or another has made */
	#changes;
	#showing = Promise.resolve();
	#signal;
	#newVisit;

	/**
	 * @param {AbortSignal} signal
	 * @param {() => Visit} newVisit
	 */
	constructor(signal, newVisit) {
		this.#signal = signal;
		this.#newVisit = newVisit;
	}

	/** @param {number} every */
	async follow(every) {
		let doublings = 0;
		while (!this.#signal.aborted) {
			const {snapshot} = await this.#look();
			const failed = snapshot?.status === 'kept-local' || snapshot?.status === 'not-bootstrapped';
			const wasted = failed && snapshot.attempts?.some(({reason}) => !['unreachable', 'withdrawn'].includes(reason));
			doublings = wasted ? Math.min(doublings + 1, MOST_DOUBLINGS) : 0;
			await rest(Math.min(every * 2 ** doublings, LONGEST_TIMER), this.#signal);
		}
	}

	async #look() {
		const visit = this.#newVisit();
		this.#visit = visit;
		// Rows from an earlier visit are shown before any host has answered, and so is their loss.
		const unsubscribe = visit.status.subscribe(({local, publication, bundle}) => {
			if (publication.status !== 'reading') return;
			if (local?.status === 'usable' && bundle?.status === 'loaded') this.#processor = bundle.processor;
			if (local?.status === (this.views.current.ready ? 'empty' : 'usable')) this.show();
		});
		await this.#attempt(visit, async () => {
			const {bundle, look, seedLook} = await runSteps(visit, this.#bundle);
			this.#bundle = bundle;
			if (!bundle || !look) return;
			this.#processor = bundle.identity;
			// The next look does not wait for a location that was left behind, but its answer still counts.
			const again = {...visit, options: {...visit.options, replaceLocal: false}};
			const settle = () => this.#attempt(visit, () => settleSnapshot(again, look, bundle));
			Promise.allSettled([look.hearOut(settle), seedLook?.hearOut()]);
		});
		unsubscribe();
		return visit.status.current;
	}

	/**
	 * Does some work of a visit, and then tells how things stand.
	 * @param {Visit} visit
	 * @param {() => Promise<unknown>} work
	 */
	async #attempt(visit, work) {
		const failure = await work().then(() => failureOf(visit.status.current), storeFailure);
		if (visit === this.#visit) this.#failure = failure;
		const {snapshot} = visit.status.current;
		await this.show({changes: snapshot?.status === 'bootstrapped' ? snapshot.changes : undefined});
	}

	/**
	 * Tells the subscribers if the rows or the failure have changed. Calls take turns, so that none tells old news.
	 * @param {{toldByAnother?: boolean, changes?: Changes}} [why] new rows from another tab also end this one's failure
	 */
	show({toldByAnother, changes} = {}) {
		if (changes) this.#changes = changes;
		this.#showing = this.#showing.then(async () => {
			if (this.#signal.aborted) return;
			/** @type {View} */
			const view = await this.#view().catch((error) => ({ready: false, failure: storeFailure(error)}));
			if (toldByAnother && view.ready && view.contentHash !== this.views.current.contentHash) {
				this.#failure = undefined;
				view.failure = undefined;
			}
			if (!this.#signal.aborted && factsOf(view) !== factsOf(this.views.current)) this.views.set(view);
		});
		return this.#showing;
	}

	/** @returns {Promise<View>} */
	async #view() {
		const visit = this.#visit;
		if (!visit || !this.#processor) return {ready: false, failure: this.#failure};

		const {installed, local, foreign} = await recallLocal(visit, generationOf(visit.stream.digest, this.#processor));
		if (local.status === 'withdrawn') {
			return {ready: false, failure: this.#failure ?? {reason: local.reason, message: local.message}};
		}
		if (!installed || local.status !== 'usable' || foreign) return {ready: false, failure: this.#failure};

		// An earlier reader did not store the entry's time.
		const savedAt = installed.savedAt ?? new Date(installed.takenAt.timestamp * 1000).toJSON();
		return {
			ready: true,
			contentHash: installed.contentHash,
			cut: cutOf(installed),
			savedAt,
			get age() {
				return Math.max(0, Date.now() - Date.parse(savedAt));
			},
			changes: this.#changes?.to === installed.contentHash ? this.#changes : undefined,
			failure: this.#failure,
		};
	}
}

/**
 * @param {Status} status of a visit that has ended
 * @returns {Refused | undefined}
 */
function failureOf({bundle, publication, snapshot}) {
	let failed;
	if (bundle?.status === 'refused') failed = bundle;
	else if (publication.status === 'refused') failed = publication;
	else if (snapshot?.status === 'not-bootstrapped') failed = snapshot;
	else if (snapshot?.status === 'kept-local' && snapshot.attempts?.length) failed = mostTelling(snapshot.attempts);
	return failed && {reason: failed.reason, message: failed.message};
}

/** @param {unknown} error */
function storeFailure(error) {
	return {reason: 'store-failed', message: messageOf(error)};
}

/** @param {View} view */
function factsOf({ready, contentHash, savedAt, failure}) {
	return JSON.stringify([ready, contentHash, savedAt, failure]);
}
