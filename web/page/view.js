// What the visitor has chosen is kept only in the address, so that a reload, a link and Back all give the same view.

import {notePlace} from './place.js';

/** The members that say which rows are shown. */
export const NO_ROWS_CHOSEN = {
	generation: '',
	entity: '',
	search: '',
	match: '',
	block: '',
	sort: '',
	order: '',
	page: '',
};

const NOTHING_CHOSEN = {
	...NO_ROWS_CHOSEN,
	/** The entity whose changed rows a preview shows, and their page. */
	changes: '',
	changesPage: '',
	/** Not empty once the older generations are listed too. */
	older: '',
	/** The page of the timeline's list, which is closed if there is none. */
	events: '',
	/** How many times the timeline was asked for earlier events. */
	earlier: '',
};

/** @typedef {typeof NOTHING_CHOSEN} View */

/** @type {(() => void) | undefined} */
let listener;
/** @type {string | undefined} */
let lastGesture;

/** @param {() => void} changed is called whenever the view changes */
export function onView(changed) {
	listener = changed;
	window.addEventListener('popstate', () => {
		lastGesture = undefined;
		changed();
	});
}

export function currentView() {
	const query = new URLSearchParams(window.location.search);
	const members = Object.keys(NOTHING_CHOSEN).map((name) => [name, query.get(name) ?? '']);
	return /** @type {View} */ (Object.fromEntries(members));
}

/**
 * Changes the view. Changes in a row with the same gesture, such as typing, are one step for Back.
 * @param {Partial<View>} change
 * @param {string} [gesture]
 */
export function go(change, gesture) {
	const chosen = Object.entries({...currentView(), ...change}).filter(([, value]) => value !== '');
	notePlace();
	const address = new URL(`?${new URLSearchParams(chosen)}${window.location.hash}`, window.location.href).href;
	const continues = gesture !== undefined && gesture === lastGesture;
	if (continues || address === window.location.href) history.replaceState(history.state, '', address);
	else history.pushState(history.state, '', address);
	lastGesture = gesture;
	listener?.();
}
