/** @import {Bytes} from './download.js' */
import {messageOf, Refusal} from './refusal.js';

/**
 * Removes one layer of gzip, if the bytes have one. Headers play no part, because
 * the browser has already inflated a body that came with Content-Encoding: gzip.
 * @param {AsyncGenerator<Bytes>} pieces
 * @returns {AsyncGenerator<Bytes>}
 */
export async function* inflate(pieces) {
	/** @type {{error: unknown} | undefined} set if the download failed, so that the gzip is not blamed */
	let failed;
	try {
		const first = await atLeast(2, pieces);
		if (first[0] !== 0x1f || first[1] !== 0x8b) {
			yield first;
			return yield* pieces;
		}
		const source = new ReadableStream({
			start: (stream) => stream.enqueue(first),
			async pull(stream) {
				try {
					const {done, value} = await pieces.next();
					if (done) stream.close();
					else stream.enqueue(value);
				} catch (error) {
					failed = {error};
					throw error;
				}
			},
		});
		const reader = source.pipeThrough(new DecompressionStream('gzip')).getReader();
		for (;;) {
			const {done, value} = await reader.read().catch((error) => {
				throw failed ? failed.error : new Refusal('unreadable-format', `its gzip is broken: ${messageOf(error)}`);
			});
			if (done) return;
			yield value;
		}
	} finally {
		// Not awaited: it queues behind a read that a silent host may leave open.
		pieces.return(undefined);
	}
}

/**
 * Joins the first pieces until they make count bytes, or there are no more.
 * @param {number} count
 * @param {AsyncGenerator<Bytes>} pieces
 */
async function atLeast(count, pieces) {
	let bytes = new Uint8Array();
	while (bytes.length < count) {
		const {done, value} = await pieces.next();
		if (done) break;
		bytes = join([bytes, value]);
	}
	return bytes;
}

/** @param {Bytes[]} pieces */
export function join(pieces) {
	const bytes = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
	let at = 0;
	for (const piece of pieces) {
		bytes.set(piece, at);
		at += piece.length;
	}
	return bytes;
}
