/**
 * Changes a small value that a store keeps beside its rows, in one step, and returns it.
 * @typedef {(name: string, change: (old: any) => any) => any} Remember
 * @typedef {{remember?: Remember}} Notebook
 */

/** @type {WeakMap<Notebook, Map<string, any>>} */
const inThisTab = new WeakMap();

/**
 * Changes one of a store's notes. The tab keeps a copy, for a store that has no notes or has lost them.
 * @template T
 * @param {Notebook} store
 * @param {string} name
 * @param {(old: any) => T} change
 * @returns {Promise<T>}
 */
export async function remember(store, name, change) {
	const copies = inThisTab.get(store) ?? new Map();
	inThisTab.set(store, copies);
	/** @param {unknown} [stored] */
	const changed = (stored) => {
		const note = change(stored ?? copies.get(name));
		copies.set(name, note);
		return note;
	};
	return store.remember ? store.remember(name, changed) : changed();
}
