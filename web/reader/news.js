// Tabs that share a store tell each other when its rows have changed.

/** @import {Changes} from './patches.js' */

/** @typedef {{lockName?: string | null}} Shared */

/** @param {Shared} store */
function channelOf({lockName = 'efgit'}) {
	return lockName === null ? undefined : new BroadcastChannel(lockName);
}

/**
 * @param {Shared} store
 * @param {Changes} [changes]
 */
export function announce(store, changes) {
	const channel = channelOf(store);
	channel?.postMessage(changes);
	channel?.close();
}

/**
 * Calls a listener at each announcement, until the signal aborts.
 * @param {Shared} store
 * @param {(changes?: Changes) => void} listener
 * @param {AbortSignal} signal
 */
export function onNews(store, listener, signal) {
	if (signal.aborted) return;
	const channel = channelOf(store);
	channel?.addEventListener('message', ({data}) => listener(data));
	signal.addEventListener('abort', () => channel?.close());
}
