/** @import {Transfer} from './download.js' */
import {download, gather, Unreachable} from './download.js';
import {resolveBody} from './publication.js';
import {Refusal} from './refusal.js';
import {uncached} from './uncached.js';

// A host that does not let its folders be listed, such as S3, answers 403 for a file that it lacks.
const MISSING = [403, 404, 410];

/**
 * Reads a file that lies beside an index, as its host has it now. It returns undefined if the site has no such file.
 * @template T
 * @param {string} index its location
 * @param {string} path
 * @param {Transfer} transfer
 * @param {(bytes: Uint8Array) => T | Promise<T>} parse throws a Refusal
 * @returns {Promise<T | undefined>}
 */
export async function readBeside(index, path, transfer, parse) {
	const location = resolveBody(index, path);
	try {
		const bytes = await gather(download(location, uncached(transfer)), 'index', transfer);
		// The host of a single-page app answers with that page for any file that it lacks.
		if (/^\s*</.test(new TextDecoder().decode(bytes))) return undefined;
		return await parse(bytes);
	} catch (error) {
		if (!(error instanceof Refusal)) throw error;
		if (error instanceof Unreachable && (await isMissing(location, error, transfer))) return undefined;
		throw new Refusal(error.reason, `${location}: ${error.message}`);
	}
}

/**
 * Many hosts send no CORS header with a 404, and to a script that looks like a failed connection.
 * A request that does not ask to read the answer tells the two apart.
 * @param {string} location
 * @param {Unreachable} error
 * @param {Transfer} transfer
 */
async function isMissing(location, error, transfer) {
	if (error.httpStatus !== undefined) return MISSING.includes(error.httpStatus);
	if (error.timedOut) return false;

	const {fetch: get = fetch} = transfer;
	let hidden = false;
	/** @type {typeof fetch} */
	const probe = async (input, init) => {
		hidden = (await get(input, {...init, mode: 'no-cors'})).type === 'opaque';
		return new Response();
	};
	await gather(download(location, uncached({...transfer, fetch: probe})), 'index', transfer).catch(() => {});
	transfer.signal?.throwIfAborted();
	return hidden;
}
