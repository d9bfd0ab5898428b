/**
 * A refusal as plain data, which survives postMessage.
 * @typedef {object} Refused
 * @property {string} reason stable, such as `integrity-mismatch`
 * @property {string} message for people, naming both values
 */

/** @typedef {Refused & {location: string}} Attempt what was wrong at one location */

/** What is wrong with a publication, as opposed to a fault of the app or of its storage. */
export class Refusal extends Error {
	/**
	 * @param {string} reason
	 * @param {string} message
	 */
	constructor(reason, message) {
		super(message);
		this.name = 'Refusal';
		this.reason = reason;
	}

	/** @param {Refused} refused */
	static of({reason, message}) {
		return new Refusal(reason, message);
	}
}

/**
 * Turns a caught refusal into data, and throws anything else again.
 * @param {unknown} error
 * @returns {Refused}
 */
export function refused(error) {
	if (!(error instanceof Refusal)) throw error;
	return {reason: error.reason, message: error.message};
}

const RANKING = ['too-large', 'unreadable-format', 'unreachable'];

/**
 * Picks the attempt that tells the most. A reason that is not ranked beats those that are.
 * @param {Attempt[]} attempts
 * @param {string[]} [ranking] reasons, the most telling first
 * @returns {Refused}
 */
export function mostTelling(attempts, ranking = RANKING) {
	if (attempts.length === 0) return {reason: 'no-locations', message: 'there is no location to try'};
	const [{reason, message}] = [...attempts].sort((a, b) => ranking.indexOf(a.reason) - ranking.indexOf(b.reason));
	return {reason, message};
}

/** @param {unknown} error */
export function messageOf(error) {
	return error instanceof Error ? error.message : String(error);
}
