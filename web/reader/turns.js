/** @import {Visit} from './start.js' */

/** @type {WeakMap<object, Promise<unknown>>} the work that is writing to each store in this tab */
const writing = new WeakMap();

/**
 * Runs work that writes to the store, once no other start is writing to it, in this tab or another.
 * @template T
 * @param {Visit} visit
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function inTurn(visit, work) {
	const {store, signal} = visit.options;
	while (writing.has(store)) {
		visit.status.update({waiting: true});
		signal.throwIfAborted();
		await Promise.race([writing.get(store), new Promise((resolve) => signal.addEventListener('abort', resolve))]);
	}
	const result = withWebLock(visit, () => {
		if (visit.status.current.waiting) visit.status.update({waiting: false});
		return work();
	});
	const ended = Promise.allSettled([result]).then(() => writing.delete(store));
	writing.set(store, ended);
	await ended;
	return result;
}

/**
 * A page that is served over plain HTTP has no Web Locks. The browser frees the lock of a tab that closes.
 * @template T
 * @param {Visit} visit
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
async function withWebLock({options, stream, status}, work) {
	const {lockName = `efgit stream ${stream.digest}`} = options.store;
	const locks = globalThis.navigator?.locks;
	if (!locks || lockName === null) return work();

	const atOnce = await locks.request(lockName, {ifAvailable: true}, async (lock) => lock && {result: await work()});
	if (atOnce) return atOnce.result;
	status.update({waiting: true});
	return locks.request(lockName, {signal: options.signal}, work);
}
