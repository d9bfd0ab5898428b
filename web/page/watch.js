/** @import {Comparison} from './comparison.js' */
/** @import {Site} from './site.js' */
import {messageOf} from '../reader/refusal.js';
import {COMPARISON, PRODUCTION, readComparison} from './comparison.js';
import {labelsOf} from './ledger.js';
import {transfer, unlessAbsent} from './network.js';
import {INDEX, readSite} from './site.js';

/**
 * @typedef {object} Published all that the page reads before any body
 * @property {Site} site
 * @property {Site} [production] on a preview, if there is one and it can be read
 * @property {boolean} noProduction on a preview, if the host says that there is none
 * @property {Comparison} [comparison] on a preview, if it has one
 * @property {Set<string>} withdrawn production's content hashes
 * @property {boolean} withdrawnUnknown if what lists those cannot be read
 * @property {string[]} warnings of what cannot be read
 */

/** The name of the preview that this page belongs to, if it is in one's folder. */
export const PREVIEW = /\/previews\/([^/]+)\/[^/]*$/.exec(window.location.pathname)?.[1];

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<Published>}
 */
export async function readPublished(signal) {
	/** @type {string[]} */
	const warnings = [];
	/** @type {(what: string) => (error: unknown) => undefined} */
	const warn = (what) => (error) => {
		warnings.push(`${what} cannot be read: ${messageOf(error)}`);
	};
	let noProduction = false;
	const readProduction = async () => {
		const production = await unlessAbsent((own) => readSite(PRODUCTION, own), signal);
		noProduction = !production;
		return production;
	};
	const [site, production, comparison] = await Promise.all([
		readSite(INDEX, transfer(signal)),
		PREVIEW ? readProduction().catch(warn("Production's index")) : undefined,
		PREVIEW ? readComparison(signal).catch(warn(COMPARISON)) : undefined,
	]);
	// A file whose request was cancelled must not be reported as unreadable.
	signal?.throwIfAborted();
	if (production) {
		for (const generation of site.generations) generation.labels.push(...labelsOf(production.ledger, generation.key));
	}
	warnings.push(...[site.warning, production?.warning].filter((warning) => warning !== undefined));
	const decides = PREVIEW ? production : site;
	return {
		site,
		production,
		noProduction,
		comparison,
		withdrawn: (production ?? site).ledger.withdrawn,
		withdrawnUnknown: decides ? decides.warning !== undefined : !noProduction,
		warnings: warnings.sort(),
	};
}

/** Knows what is published now, and what the page shows. The second changes only when the visitor asks. */
export class Watch {
	/** @type {(() => void)[]} */
	#onLatest = [];
	/** @type {(() => void)[]} */
	#onShown = [];

	/** @param {Published} published */
	constructor(published) {
		this.latest = published;
		this.shown = published;
	}

	/** @param {() => void} listener is called whenever what is published has changed */
	onLatest(listener) {
		this.#onLatest.push(listener);
	}

	/** @param {() => void} listener is called when the visitor asks to see that */
	onShown(listener) {
		this.#onShown.push(listener);
	}

	hasNews() {
		return textOf(this.latest) !== textOf(this.shown);
	}

	showLatest() {
		this.shown = this.latest;
		for (const listener of this.#onShown) listener();
	}

	/**
	 * Reads the site again, and reports whether it has changed.
	 * @param {AbortSignal} [signal]
	 */
	async refresh(signal) {
		const published = await readPublished(signal);
		if (textOf(published) === textOf(this.latest)) return false;
		this.latest = published;
		for (const listener of this.#onLatest) listener();
		return true;
	}
}

/** @param {Published} published */
function textOf(published) {
	return JSON.stringify(published, (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value));
}
