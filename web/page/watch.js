/** @import {Comparison} from './comparison.js' */
/** @import {Site} from './site.js' */
import {messageOf} from '../reader/refusal.js';
import {COMPARISON, PRODUCTION, readComparison} from './comparison.js';
import {labelsOf} from './ledger.js';
import {INDEX, readSite} from './site.js';

/**
 * @typedef {object} Published all that the page reads before any body
 * @property {Site} site
 * @property {Site} [production] on a preview, if it can be read
 * @property {Comparison} [comparison] on a preview, if it has one
 * @property {Set<string>} withdrawn production's content hashes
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
	const [site, production, comparison] = await Promise.all([
		readSite(INDEX, signal),
		PREVIEW ? readSite(PRODUCTION, signal).catch(warn("Production's index")) : undefined,
		PREVIEW ? readComparison(signal).catch(warn(COMPARISON)) : undefined,
	]);
	// A file whose request was cancelled must not be reported as unreadable.
	signal?.throwIfAborted();
	if (production) {
		for (const generation of site.generations) generation.labels.push(...labelsOf(production.ledger, generation.key));
	}
	warnings.push(...[site.warning, production?.warning].filter((warning) => warning !== undefined));
	return {site, production, comparison, withdrawn: (production ?? site).ledger.withdrawn, warnings: warnings.sort()};
}

/** Keeps what is published current while the page stays open. */
export class Watch {
	/** @type {(() => void)[]} */
	#listeners = [];

	/** @param {Published} published */
	constructor(published) {
		this.published = published;
	}

	/** @param {() => void} listener is called whenever what is published has changed */
	onChange(listener) {
		this.#listeners.push(listener);
	}

	/**
	 * Reads the site again, and reports whether it has changed.
	 * @param {AbortSignal} [signal]
	 */
	async refresh(signal) {
		const published = await readPublished(signal);
		if (textOf(published) === textOf(this.published)) return false;
		this.published = published;
		for (const listener of this.#listeners) listener();
		return true;
	}
}

/** @param {Published} published */
function textOf(published) {
	return JSON.stringify(published, (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value));
}
