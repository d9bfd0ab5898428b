import {join} from './pieces.js';
import {messageOf, Refusal} from './refusal.js';

export {inflate} from './pieces.js';

/**
 * Caps on what is taken from a publication, which is someone else's data. Past one, the reason is `too-large`.
 * @typedef {object} Limits
 * @property {number} index bytes of an index
 * @property {number} bundle bytes of a bundle
 * @property {number} line characters of a snapshot's line
 * @property {number} snapshot bytes of a snapshot, once inflated
 * @property {number} seed bytes of a seed, once inflated
 */

/**
 * @typedef {object} Transfer
 * @property {AbortSignal} [signal] cancels the work, which then rejects with the signal's reason
 * @property {number} [timeout] milliseconds that a host may stay silent before it counts as unreachable
 * @property {Partial<Limits>} [limits]
 * @property {typeof fetch} [fetch]
 */

/** @typedef {{answerWithin?: number}} Patience milliseconds until a host must begin to answer, if fewer than timeout */
/** @typedef {{received: number, total?: number}} Received bytes as the host sends them; total if it says */
/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

const MiB = 2 ** 20;
const TIMEOUT = 30_000;
const HEAD_START = 2000;

/** @type {Limits} */
const LIMITS = {index: 16 * MiB, bundle: 64 * MiB, line: 64 * MiB, snapshot: 8192 * MiB, seed: 500 * MiB};

// A DecompressionStream inflates all that it is handed at once, which may be a thousand times as much.
const PIECE = 16 * 1024;

/**
 * @param {keyof Limits} kind
 * @param {Transfer} transfer
 */
export function limitOf(kind, transfer) {
	return transfer.limits?.[kind] ?? LIMITS[kind];
}

/**
 * Returns the milliseconds after which a location that has not answered no longer holds up the others.
 * @param {Transfer} transfer
 */
export function headStart({timeout = TIMEOUT}) {
	return Math.min(HEAD_START, timeout / 4);
}

/**
 * Returns a controller that also aborts when a signal does. AbortSignal.any would need Safari 17.4.
 * @param {AbortSignal} [signal]
 */
export function abortedWith(signal) {
	const controller = new AbortController();
	if (signal?.aborted) controller.abort(signal.reason);
	signal?.addEventListener('abort', () => controller.abort(signal.reason), {signal: controller.signal});
	return controller;
}

/** The refusal of a file that did not arrive. */
export class Unreachable extends Refusal {
	/**
	 * @param {string} message
	 * @param {{httpStatus?: number, timedOut?: boolean, slow?: boolean}} [how] slow if it ran out of Patience
	 */
	constructor(message, {httpStatus, timedOut, slow} = {}) {
		super('unreachable', message);
		this.httpStatus = httpStatus;
		this.timedOut = timedOut;
		this.slow = slow;
	}
}

/**
 * Yields the bytes at a location in small pieces, as they come.
 * @param {string} location
 * @param {Transfer & Patience} transfer
 * @param {(progress: Received) => void} [onReceived]
 * @returns {AsyncGenerator<Bytes>}
 */
export async function* download(location, transfer, onReceived) {
	const {signal, timeout = TIMEOUT, answerWithin = timeout, fetch: get = fetch} = transfer;
	const request = abortedWith(signal);
	/** @type {<T>(limit: number, answer: Promise<T>) => Promise<T>} */
	const within = (limit, answer) => {
		const giveUp = () =>
			request.abort(new Unreachable(`no answer for ${limit} ms`, {timedOut: true, slow: limit < timeout}));
		const timer = setTimeout(giveUp, limit);
		return answer.finally(() => clearTimeout(timer));
	};
	try {
		const response = await within(answerWithin, get(location, {signal: request.signal}));
		if (!response.ok) throw new Unreachable(`HTTP ${response.status}`, {httpStatus: response.status});
		const total = declaredSize(response);
		const reader = (response.body ?? new Blob().stream()).getReader();
		let received = 0;
		for (;;) {
			const {done, value} = await within(timeout, reader.read());
			if (done) return;
			for (let at = 0; at < value.length; at += PIECE) {
				signal?.throwIfAborted();
				const piece = value.subarray(at, at + PIECE);
				received += piece.length;
				onReceived?.({received, total: total && received <= total ? total : undefined});
				yield piece;
			}
		}
	} catch (error) {
		// Not every browser rejects an aborted request with the reason that it was given.
		request.signal.throwIfAborted();
		throw error instanceof Unreachable ? error : new Unreachable(messageOf(error));
	} finally {
		request.abort();
	}
}

/**
 * Returns the size of a response's body, unless the host does not say or the browser inflates it.
 * @param {Response} response
 */
function declaredSize({headers}) {
	return headers.has('Content-Encoding') ? undefined : Number(headers.get('Content-Length')) || undefined;
}

/**
 * Passes pieces on until they exceed the limit for their kind.
 * @param {AsyncIterable<Bytes>} pieces
 * @param {keyof Limits} kind
 * @param {Transfer} transfer
 */
export async function* capped(pieces, kind, transfer) {
	const limit = limitOf(kind, transfer);
	let size = 0;
	for await (const piece of pieces) {
		size += piece.length;
		if (size > limit) throw new Refusal('too-large', `it is larger than limits.${kind}, ${limit} bytes`);
		yield piece;
	}
}

/**
 * Gathers a whole file, up to the limit for its kind.
 * @param {AsyncIterable<Bytes>} pieces
 * @param {keyof Limits} kind
 * @param {Transfer} transfer
 */
export async function gather(pieces, kind, transfer) {
	const held = [];
	for await (const piece of capped(pieces, kind, transfer)) held.push(piece);
	return join(held);
}
