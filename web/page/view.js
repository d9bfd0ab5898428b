// What the visitor has chosen is kept only in the address, so that a reload, a link and Back all give the same view.

export const NOTHING_CHOSEN = {
	generation: '',
	entity: '',
	search: '',
	match: '',
	block: '',
	sort: '',
	order: '',
	page: '',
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
	const address = new URL(`?${new URLSearchParams(chosen)}`, window.location.href).href;
	const continues = gesture !== undefined && gesture === lastGesture;
	if (continues || address === window.location.href) history.replaceState(null, '', address);
	else history.pushState(null, '', address);
	lastGesture = gesture;
	listener?.();
}
