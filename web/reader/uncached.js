/** @import {Transfer} from './download.js' */

/**
 * Returns a transfer whose requests no cache can answer. A service worker or a proxy may ignore a request's cache
 * mode, so each gets a URL of its own. A header would need a preflight, which GitHub Pages refuses.
 * @template {Transfer} T
 * @param {T} transfer
 * @returns {T}
 */
export function uncached(transfer) {
	const {fetch: get = fetch} = transfer;
	/** @type {typeof fetch} */
	const past = async (location, init) => {
		await evict(String(location));
		return get(neverAsked(String(location)), {...init, cache: 'no-store'});
	};
	return {...transfer, fetch: past};
}

/** @param {string} location */
function neverAsked(location) {
	if (/^(data|blob):/.test(location)) return location;
	const [url] = location.split('#');
	return `${url}${url.includes('?') ? '&' : '?'}efgit=${Math.random().toString(36).slice(2)}`;
}

/**
 * Removes a file from the caches of the app's service worker, which may ignore the query, or keep a copy for each.
 * @param {string} location
 */
async function evict(location) {
	try {
		for (const name of await caches.keys()) await (await caches.open(name)).delete(location, {ignoreSearch: true});
	} catch {
		// A page that may not have such caches has no service worker either.
	}
}
