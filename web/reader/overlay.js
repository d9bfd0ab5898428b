// Changed rows fall all over the pages, and to write those pages again costs a good part of an install.
// So patches go into one small run, the overlay, which is read over the live run. Once it has grown, the two are merged.

/** @import {Keys, Line, Page} from './pages.js' */
import {linesOf} from './pages.js';

/** A get reads one of these beside a page of the live run. It is just enough for Chromium to give it a file. */
export const OVERLAY_PAGE_BYTES = 100_000;

/**
 * Reports whether an overlay should be merged into the live run. Each patch writes the overlay again, and each scan reads it.
 * @param {number} overlayBytes
 * @param {number} liveBytes
 */
export function isOutgrown(overlayBytes, liveBytes) {
	return overlayBytes > liveBytes / 32;
}

/** An overlay's changes to some keys, which are used up as the live run's pages pass. */
export class Overlay {
	#keys;
	/** @type {Line[]} those still to come, the next one last */
	#changes;

	/**
	 * @param {Page[]} pages
	 * @param {Keys} keys
	 */
	constructor(pages, keys) {
		this.#keys = keys;
		this.#changes = pages.flatMap((page) => linesOf(page, keys)).reverse();
	}

	/**
	 * Returns the texts of the rows through the next page of the live run.
	 * @param {Page} page
	 */
	over(page) {
		const changes = this.#changes;
		const texts = [];
		for (const {key, text} of linesOf(page, this.#keys)) {
			let isReplaced = false;
			for (let change = changes.at(-1); change && change.key <= key; change = changes.at(-1)) {
				changes.pop();
				if (change.text) texts.push(change.text);
				isReplaced = change.key === key;
			}
			if (!isReplaced) texts.push(text);
		}
		return texts;
	}

	/** Returns the texts of the rows that follow the live run's last. */
	rest() {
		return this.#changes.reverse().flatMap(({text}) => text || []);
	}
}
