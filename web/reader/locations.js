/**
 * Returns a location as a whole URL, since two pages of one origin can mean different sites by one relative path.
 * @param {string} location
 */
export function urlOf(location) {
	try {
		return new URL(location, globalThis.document?.baseURI ?? globalThis.location?.href).href;
	} catch {
		return location;
	}
}

/**
 * Returns the name of the preview that an index is in, or '' for production's.
 * @param {string} [location]
 */
export function previewOf(location = '') {
	return /(?:^|\/)previews\/([^/]+)\/[^/]+$/.exec(location.split(/[?#]/)[0])?.[1] ?? '';
}
