/** @import {Received} from '../reader/download.js' */
/** @import {Child} from './dom.js' */
import {fill, h} from './dom.js';
import {button, failure, notice} from './parts.js';
import {size} from './words.js';

/** @typedef {{signal: AbortSignal, report: (progress: Received) => void}} Attempt */

/**
 * @typedef {object} Job
 * @property {string} doing such as "Reading the snapshot"
 * @property {string} failed such as "This snapshot cannot be read."
 * @property {(attempt: Attempt) => Promise<Child | Child[]>} work returns what to show
 * @property {() => void} [again] what Retry does, if that is more than to repeat the work
 */

/** A place for something that must be downloaded. It shows the progress with Cancel, and a failure with Retry. */
export class Task {
	element = h('div');
	#attempt = new AbortController();

	/**
	 * Shows something else, and aborts the signal of the last work, whether or not that has ended.
	 * @param {(Child | Child[])[]} content
	 */
	show(...content) {
		this.#attempt.abort();
		this.#replace(content.flat());
	}

	/** @param {Job} job */
	async run(job) {
		const again = job.again ?? (() => this.run(job));
		const bar = h('progress', {'aria-label': job.doing});
		const text = h('span', {}, job.doing);
		const cancel = () => this.show(notice('Cancelled.', button('Start again', again)));
		this.show(notice(bar, text, button('Cancel', cancel)));

		this.#attempt = new AbortController();
		const {signal} = this.#attempt;
		/** @param {Received} progress */
		const report = ({received, total}) => {
			if (total) bar.value = received / total;
			fill(text, `${job.doing}: ${size(received)}`, total !== undefined && ` of ${size(total)}`);
		};
		try {
			const content = await job.work({signal, report});
			if (!signal.aborted) this.#replace(content);
		} catch (error) {
			if (!signal.aborted) this.show(failure(job.failed, error, again));
		}
	}

	/**
	 * Keeps the keyboard's focus here, if it was on a button that goes away.
	 * @param {Child | Child[]} content
	 */
	#replace(content) {
		const focused = this.element.contains(document.activeElement);
		fill(this.element, content);
		const next = /** @type {HTMLElement | null} */ (this.element.querySelector('button, :checked'));
		if (focused) next?.focus({preventScroll: true});
	}
}
