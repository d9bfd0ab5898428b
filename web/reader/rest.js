/**
 * Waits for some milliseconds, and then until the tab is visible and online. It ends early if the signal aborts,
 * and once the network has come back, since the last look may have failed for want of it.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function rest(milliseconds, signal) {
	return new Promise((resolve) => {
		const listening = new AbortController();
		let due = false;
		const wake = () => {
			const resting =
				!due || globalThis.document?.visibilityState === 'hidden' || globalThis.navigator?.onLine === false;
			if (resting && !signal.aborted) return;
			clearTimeout(timer);
			listening.abort();
			resolve();
		};
		const becomeDue = () => {
			due = true;
			wake();
		};
		const timer = setTimeout(becomeDue, milliseconds);
		signal.addEventListener('abort', wake, {signal: listening.signal});
		globalThis.document?.addEventListener('visibilitychange', wake, {signal: listening.signal});
		globalThis.addEventListener?.('online', becomeDue, {signal: listening.signal});
		wake();
	});
}
