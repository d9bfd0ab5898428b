// Tabs that share a store tell each other when its rows have changed.

/** @typedef {{lockName?: string | null}} Shared */

/** @param {Shared} store */
function channelOf({lockName = 'efgit'}) {
	return lockName === null ? undefined : new BroadcastChannel(lockName);
}

/** @param {Shared} store */
export function announce(store) {
	const channel = channelOf(store);
	channel?.postMessage(null);
	channel?.close();
}

/**
 * Calls a listener at each announcement, until the signal aborts.
 * @param {Shared} store
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onNews(store, listener, signal) {
	if (signal.aborted) return;
	const channel = channelOf(store);
	channel?.addEventListener('message', listener);
	signal.addEventListener('abort', () => channel?.close());
}
