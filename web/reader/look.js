/** @import {Held, Line, Seen} from './epochs.js' */
/** @import {Entry, Manifest, Subject} from './manifest.js' */
/** @import {Notebook} from './notes.js' */
/** @import {NotFound} from './publication.js' */
/** @import {Attempt, Refused} from './refusal.js' */
/** @import {Answer, Site} from './site.js' */
/** @import {Body} from './withdrawals.js' */
import {headStart} from './download.js';
import {advance, cameIn, isBehind, isOfLine, seenIn, standingOf} from './epochs.js';
import {remember} from './notes.js';
import {resolveBody} from './publication.js';
import {mostTelling, refused} from './refusal.js';
import {asWithdrawn} from './withdrawals.js';

/**
 * An entry that the tab may take, and where its body is.
 * @typedef {object} Offer
 * @property {string} location of the body
 * @property {string} index the location that has the entry
 * @property {Entry} entry
 * @property {Line} line
 * @property {Manifest} [manifest]
 * @property {boolean} [withdrawn] by a ledger, although an index names it
 * @property {Refused} [doubt] why the ledger beside that index could not tell
 */

/** @typedef {{location: string, ended: Promise<unknown>, answer?: Answer, failed?: {error: unknown}}} Request */

const WITHDRAWALS_KEPT = 32;

/** One question to every location at once, and what follows from the answers and from what the tab has seen before. */
export class Look {
	/** @type {Seen | undefined} absent until some location has answered, on this visit or an earlier one */
	seen;
	/** @type {Offer[]} of the line that has been seen, in the order of their locations */
	#offers = [];
	/** @type {Request[]} as they were when last weighed */
	#weighed = [];
	/** @type {Held | undefined} */
	#held;
	#requests;
	#deadline;
	#site;
	#store;

	/**
	 * @param {Site} site
	 * @param {Subject} subject
	 * @param {Notebook} store
	 */
	constructor(site, subject, store) {
		this.#site = site;
		this.#store = store;
		this.subject = subject;
		this.scope = site.scopeOf(subject);
		this.#deadline = performance.now() + headStart(site.transfer);
		this.#requests = site.locations.map((location) => {
			/** @type {Request} */
			const request = {
				location,
				ended: site.ask(location, subject).then(
					(answer) => Object.assign(request, {answer}),
					(error) => Object.assign(request, {failed: {error}}),
				),
			};
			return request;
		});
	}

	/**
	 * Waits for every location. After the head start it waits only while the tab has nothing to go on with.
	 * @param {object} tab
	 * @param {Held} [tab.held] what its store has of this subject
	 * @param {boolean} [tab.needsNone] whether it can go on without an offer, whatever it holds
	 */
	async decide({held, needsNone}) {
		let timer;
		const late = new Promise((resolve) => {
			timer = setTimeout(resolve, this.#deadline - performance.now());
		});
		await Promise.race([Promise.all(this.#requests.map(({ended}) => ended)), late]);
		clearTimeout(timer);
		await this.weigh(held);

		while (!this.#offers.some(isGood)) {
			const goesOn = needsNone || (held && !held.withdrawn && this.standingOf(held) === 'current');
			if (goesOn && this.#answers.length > 0) return;
			if (!(await this.#hearOneMore())) return;
		}
	}

	/**
	 * Weighs the answer of each location that was left behind, when it comes.
	 * @param {() => unknown} [onHeard]
	 */
	async hearOut(onHeard) {
		while (await this.#hearOneMore()) await onHeard?.();
	}

	/** Waits for a location that has not answered yet. It returns false if there is none. */
	async #hearOneMore() {
		const open = this.#weighed.filter(isOpen);
		if (open.length === 0) return false;
		await Promise.race(open.map(({ended}) => ended));
		await this.weigh(this.#held);
		return true;
	}

	/**
	 * Joins the answers so far to what the store remembers, which another tab may have changed.
	 * @param {Held} [held]
	 */
	async weigh(held) {
		this.#site.transfer.signal?.throwIfAborted();
		const requests = this.#requests.map((request) => ({...request}));
		const answers = answersIn(requests);
		const context = {fromEveryLocation: answers.length === requests.length, held, hasKeys: Boolean(this.#site.keys)};
		const seen = await remember(this.#store, this.scope, (/** @type {Seen | undefined} */ old) => {
			const before = old ?? seenIn(held, this.scope, this.#site);
			return answers.length === 0 ? before : advance(before ?? {scope: this.scope, epoch: 0}, answers, context);
		});
		this.#weighed = requests;
		this.#held = held;
		this.seen = seen;

		const offers = [];
		for (const answer of this.#believed) {
			if (answer.entry) offers.push(await this.#offerOf(answer, answer.entry));
		}
		this.#offers = offers;
	}

	get #answers() {
		return answersIn(this.#weighed);
	}

	/** The answers of the line that has been seen. Among indexes alone the first decides, as in etherfold's own tab. */
	get #believed() {
		const {seen} = this;
		const answers = this.#answers.filter((answer) => seen && isOfLine(answer, seen));
		return answers.some(({manifest}) => manifest) || answers[0]?.entry ? answers : answers.slice(0, 1);
	}

	/** Whether a location has answered for the line that has been seen. */
	get isAnswered() {
		return this.#believed.length > 0;
	}

	/**
	 * @param {Answer} answer
	 * @param {Entry} entry
	 * @returns {Promise<Offer>}
	 */
	async #offerOf({location, manifest}, entry) {
		const {scope, epoch, since} = /** @type {Seen} */ (this.seen);
		const line = {scope, epoch, since, ...(manifest?.signer && {signer: manifest.signer})};
		const {withdrawn, doubts} = await this.askLedgers(entry, this.withoutManifest());
		const doubt = doubts.find((attempt) => attempt.location === location);
		// The store's own mark gives way only to a new line, or to a ledger that no longer lists the body.
		// With keys, the mark on another build's rows may be the work of a forger.
		const held = this.#site.keys && this.#held?.line?.scope !== scope ? undefined : this.#held;
		const marked = held?.withdrawn && held.contentHash === entry.contentHash && cameIn(held, line);
		return {
			location: resolveBody(location, entry.body),
			index: location,
			entry,
			line,
			manifest,
			withdrawn: withdrawn || Boolean(marked && (manifest || doubt)),
			doubt: doubt && {reason: doubt.reason, message: doubt.message},
		};
	}

	/** Returns the locations that have answered. */
	answered() {
		return this.#answers.map(({location}) => location);
	}

	/** Returns the locations that have no epoch, so that only their ledgers can tell what is withdrawn. */
	withoutManifest() {
		if (this.seen?.epoch !== 0) return [];
		return this.#answers.filter(({manifest}) => !manifest).map(({location}) => location);
	}

	/**
	 * Asks some ledgers about a body. The tab remembers a withdrawal until the location that made it takes it back.
	 * @param {Body} body
	 * @param {string[]} locations
	 * @returns {Promise<{withdrawn: boolean, doubts: Attempt[]}>}
	 */
	async askLedgers(body, locations) {
		const verdicts = await this.#site.askLedgers(body, locations);
		const doubts = verdicts.flatMap(({location, doubt}) => (doubt ? [{location, ...doubt}] : []));
		const before = this.seen?.withdrawn?.[body.contentHash ?? ''];
		const takenBack =
			verdicts.some(({location, withdrawn}) => location === before && withdrawn === false) ||
			this.#answers.some(({location, manifest}) => location === before && manifest);
		const by = verdicts.find(({withdrawn}) => withdrawn)?.location ?? (takenBack ? undefined : before);
		if (body.contentHash && by !== before) await this.#noteWithdrawal(body.contentHash, by);
		return {withdrawn: by !== undefined, doubts};
	}

	/**
	 * @param {string} contentHash
	 * @param {string | undefined} by the location that has withdrawn it, if any has
	 */
	async #noteWithdrawal(contentHash, by) {
		await remember(this.#store, this.scope, (/** @type {Seen | undefined} */ seen) => {
			const kept = Object.entries(seen?.withdrawn ?? {}).filter(([hash]) => hash !== contentHash);
			if (by !== undefined) kept.push([contentHash, by]);
			return seen && {...seen, withdrawn: Object.fromEntries(kept.slice(-WITHDRAWALS_KEPT))};
		});
	}

	/**
	 * Says what a stored body is to this tab.
	 * @param {Held} held
	 */
	standingOf(held) {
		return standingOf(held, this.seen, this.#site.urls);
	}

	/**
	 * Returns the offer of the first location that is not behind the tab, or failing that of any.
	 * @param {Held} [kept] what the tab may go on with
	 * @returns {Offer | undefined}
	 */
	best(kept) {
		const good = this.#offers.filter(isGood);
		return good.find(({entry}) => !kept || !isBehind(entry, kept)) ?? good[0] ?? this.#offers[0];
	}

	/**
	 * Yields the offers in the order to try them, each location with its own entry.
	 * @param {{patient: boolean}} options whether to wait for locations that have not answered yet
	 * @returns {AsyncGenerator<Offer>}
	 */
	async *offers({patient}) {
		const tried = new Set();
		for (;;) {
			const next = [...this.#offers, ...this.#copies()].find(({location}) => !tried.has(location));
			if (next) {
				tried.add(next.location);
				yield next;
			} else if (!patient || !(await this.#hearOneMore())) {
				return;
			}
		}
	}

	/**
	 * A mirror that missed a rollback may still have the body that was put back, and the hash shows if it is right.
	 * @returns {Offer[]}
	 */
	#copies() {
		const best = this.#offers.find(isGood);
		if (!best) return [];
		const stale = this.#answers.filter((answer) => !isOfLine(answer, best.line));
		return stale.map(({location}) => ({...best, location: resolveBody(location, best.entry.body)}));
	}

	/**
	 * Says what was wrong at each location that is of no use.
	 * @returns {Attempt[]}
	 */
	attempts() {
		return this.#weighed.flatMap(({location, answer, failed}) => {
			if (failed) return [{location, ...refused(failed.error)}];
			if (!answer) return [{location, reason: 'unreachable', message: 'it had not answered when another did'}];
			if (!this.seen || isOfLine(answer, this.seen)) return [];
			if (answer.lack) return [{location, reason: answer.lack.reason, message: answer.lack.message}];
			const message = `${location} is still at epoch ${answer.epoch}, which the publisher has left for epoch ${this.seen.epoch}`;
			return [{location, reason: 'withdrawn', message}];
		});
	}

	/**
	 * Says why there is no good offer.
	 * @returns {NotFound & {from?: string}}
	 */
	lack() {
		const [answer] = this.#believed;
		const [offer] = this.#offers;
		if (offer) return {status: 'refused', ...asWithdrawn(offer.entry), from: offer.index};
		if (answer?.lack) return {...answer.lack, from: answer.location};
		return {status: 'refused', ...mostTelling(this.attempts())};
	}
}

/** @param {Offer} offer */
function isGood({withdrawn}) {
	return !withdrawn;
}

/** @param {Request} request */
function isOpen({answer, failed}) {
	return !answer && !failed;
}

/** @param {Request[]} requests */
function answersIn(requests) {
	return requests.flatMap(({answer}) => answer ?? []);
}
