// etherfold cannot be told that its state is wrong, and its database cannot be deleted while any tab has it open.
// So each epoch has a database of its own. So has each set of keys, since nothing shows who signed what it holds.

/** @import {Line} from './epochs.js' */
/** @import {Notebook} from './notes.js' */
import {digest} from './canonical.js';
import {remember} from './notes.js';

/** @typedef {{last: string, old: string[]}} Names those that a prefix has had, and that may still be databases */

/**
 * Returns the name of an epoch's database, and starts to remove those of earlier epochs.
 * @param {Notebook} notes
 * @param {string} prefix the whole name at epoch 0, so that an app keeps the database that it had
 * @param {Line | undefined} line if it is not known, the name is the last that was used
 * @param {string[]} [keys]
 */
export async function nameDatabase(notes, prefix, line, keys) {
	const suffix = keys ? `-signed-${digest(keys)}` : '';
	const note = `databases ${prefix}`;
	const {last, old} = await remember(notes, note, (/** @type {Names | undefined} */ names) => {
		const {last, old} = names ?? {last: prefix, old: []};
		const withoutLine = last.endsWith(suffix) ? last : prefix + suffix;
		const name = line ? nameOf(prefix, line) + suffix : withoutLine;
		return {last: name, old: [...new Set([...old, last])].filter((other) => other !== name)};
	});
	await holdWhileOpen(last);

	/** @param {string} name */
	const forget = (name) => {
		return remember(notes, note, (/** @type {Names | undefined} */ names) => {
			return names && {...names, old: names.old.filter((other) => other !== name)};
		});
	};
	// What is not removed now stays on the list, for the next start.
	for (const name of old) removeIfUnused(name, forget).catch(() => {});
	return last;
}

/**
 * @param {string} prefix
 * @param {Line} line
 */
function nameOf(prefix, {epoch, since}) {
	if (since !== undefined) return `${prefix}-${epoch}-${since}`;
	return epoch === 0 ? prefix : `${prefix}-${epoch}`;
}

/** @param {string} name */
function lockOf(name) {
	return `efgit etherfold ${name}`;
}

/**
 * Shares a lock until this page or worker ends. Plain HTTP has no Web Locks.
 * @param {string} name
 */
function holdWhileOpen(name) {
	const locks = globalThis.navigator?.locks;
	if (!locks) return undefined;
	return new Promise((resolve, reject) => {
		locks.request(lockOf(name), {mode: 'shared'}, () => new Promise(() => resolve(undefined))).catch(reject);
	});
}

/**
 * Asking to delete a database that a tab is using could close it under that tab.
 * @param {string} name
 * @param {(name: string) => Promise<unknown>} forget
 */
async function removeIfUnused(name, forget) {
	const remove = () => {
		return new Promise((resolve, reject) => {
			const request = indexedDB.deleteDatabase(name);
			request.onsuccess = () => resolve(forget(name));
			request.onblocked = resolve;
			request.onerror = () => reject(request.error);
		});
	};
	const locks = globalThis.navigator?.locks;
	await (locks ? locks.request(lockOf(name), {ifAvailable: true}, (lock) => lock && remove()) : remove());
}
