/**
 * A value, and those who follow it.
 * @template T
 */
export class Feed {
	/** @type {Set<{listener: (value: T) => void}>} */
	#subscriptions = new Set();

	/** @param {T} value */
	constructor(value) {
		this.current = value;
	}

	/**
	 * Calls a listener now and at each change, until the returned function is called. That makes it a Svelte store.
	 * @param {(value: T) => void} listener
	 */
	subscribe(listener) {
		const subscription = {listener};
		this.#subscriptions.add(subscription);
		listener(this.current);
		return () => void this.#subscriptions.delete(subscription);
	}

	/** @param {Partial<T>} change */
	update(change) {
		this.set({...this.current, ...change});
	}

	/** @param {T} value */
	set(value) {
		this.current = value;
		for (const {listener} of this.#subscriptions) {
			try {
				listener(this.current);
			} catch (error) {
				// A fault in showing the progress must not undo the install.
				console.error(error);
			}
		}
	}
}
