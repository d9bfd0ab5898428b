/** @import {Published, Watch} from './watch.js' */
import {messageOf} from '../reader/refusal.js';
import {fill, h} from './dom.js';
import {button, updateAges} from './parts.js';
import {holdPlace} from './place.js';
import {INDEX} from './site.js';
import {MINUTE, number, short} from './words.js';

/**
 * Reads the site again each minute, and when the visitor comes back to the tab. It returns the bar that
 * offers what it finds. That is last on the page and sticks to the window, so it moves nothing.
 * @param {Watch} watch
 */
export function newsBar(watch) {
	const bar = h('div', {id: 'news', role: 'status'});
	const show = button('Show', () => {
		holdPlace();
		watch.showLatest();
	});
	/** Why the last reading failed, if it did. */
	let problem = '';
	let said = '';

	function draw() {
		const news = watch.hasNews() ? newsOf(watch.shown, watch.latest) : '';
		const text = `${news} ${problem}`.trim();
		// A screen reader would say it again each minute.
		if (text === said) return;
		said = text;
		fill(bar, text && h('p', {}, text), news && show);
	}

	async function look() {
		if (document.hidden) return;
		updateAges();
		try {
			await watch.refresh();
			problem = '';
		} catch (error) {
			problem = `${INDEX} cannot be read again, so this page may be out of date: ${messageOf(error)}`;
		}
		draw();
	}

	watch.onLatest(draw);
	watch.onShown(draw);
	setInterval(look, MINUTE);
	document.addEventListener('visibilitychange', look);
	return bar;
}

/**
 * Says the gravest thing that has happened.
 * @param {Published} shown
 * @param {Published} latest
 */
function newsOf(shown, latest) {
	const bodies = [...shown.site.generations, ...shown.site.seeds];
	if (bodies.some(({contentHash}) => latest.withdrawn.has(contentHash) && !shown.withdrawn.has(contentHash))) {
		return 'A snapshot or seed on this page has been withdrawn as wrong.';
	}
	const before = new Map(shown.site.generations.map(({key, contentHash}) => [key, contentHash]));
	const moved = latest.site.generations.find(({key, contentHash}) => before.get(key) !== contentHash);
	if (moved && before.has(moved.key)) return `Generation ${short(moved.key)} is now at cut ${number(moved.cut)}.`;
	if (moved) return `A new generation, ${short(moved.key)}, is published.`;
	return latest.warnings.find((warning) => !shown.warnings.includes(warning)) ?? 'The site has changed.';
}
