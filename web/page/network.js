// The page's one way to the network.

/** @import {Transfer} from '../reader/download.js' */
import {download, gather} from '../reader/download.js';
import {parseDocument} from '../reader/json.js';

// Milliseconds for which a host may stay silent.
const TIMEOUT = 30_000;

/**
 * Refuses another host, and asks whether what is cached is current.
 * @type {typeof fetch}
 */
export const ownFetch = (location, init) => fetch(location, {...init, mode: 'same-origin', cache: 'no-cache'});

/** @type {(signal?: AbortSignal) => Transfer} */
export const transfer = (signal) => ({fetch: ownFetch, timeout: TIMEOUT, signal});

/**
 * Some hosts answer for a missing file with 403, or with the app's page. No file that this page asks for is HTML.
 * @param {Response} response
 */
function isAbsent({ok, status, headers}) {
	return status === 404 || status === 403 || (ok && headers.get('Content-Type')?.startsWith('text/html') === true);
}

/**
 * Reads a file that a site may lack, and returns undefined if it does.
 * @template T
 * @param {(transfer: Transfer) => Promise<T>} read
 * @param {AbortSignal} [signal]
 */
export async function unlessAbsent(read, signal) {
	let absent = false;
	/** @type {typeof fetch} */
	const notingAbsence = async (location, init) => {
		const response = await ownFetch(location, init);
		absent = isAbsent(response);
		return response;
	};
	try {
		return await read({...transfer(signal), fetch: notingAbsence});
	} catch (error) {
		if (!absent) throw error;
	}
}

/**
 * Reads a JSON file that a site may lack.
 * @param {string} location
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function readOptional(location, signal) {
	return unlessAbsent(async (own) => parseDocument(await gather(download(location, own), 'index', {})), signal);
}

/**
 * Asks the host about a file without downloading it.
 * @param {string} location
 * @returns {Promise<{absent: boolean, bytes?: number}>}
 */
export async function probe(location) {
	const response = await ownFetch(location, {method: 'HEAD', signal: AbortSignal.timeout(TIMEOUT)});
	const absent = isAbsent(response);
	if (absent) return {absent};
	if (!response.ok) throw new Error(`${pathOf(location)}: HTTP ${response.status}`);
	return {absent, bytes: Number(response.headers.get('Content-Length')) || undefined};
}

/**
 * Returns a location as a path from the page's folder, if it is inside that, or else from the host's root.
 * @param {string} location
 */
export function pathOf(location) {
	const starts = [new URL('.', document.baseURI).href, window.location.origin];
	const start = starts.find((candidate) => location.startsWith(candidate)) ?? '';
	return location.slice(start.length);
}
