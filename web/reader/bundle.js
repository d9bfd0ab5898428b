/** @import {AuthoredEntity, Declaration} from './declaration.js' */
/** @import {Bytes, Transfer} from './download.js' */
import {declarationsOf} from './declaration.js';
import {download, gather} from './download.js';
import {messageOf, Refusal} from './refusal.js';
import {contentHash} from './sha256.js';

/**
 * @typedef {{entities: AuthoredEntity[], [handler: string]: unknown}} Processor
 * @typedef {{identity: string, processor: Processor, declarations: Declaration[]}} Bundle
 */

// Finds each place in a text where an import may begin. The lengths are bounded so that the search takes linear time.
const IMPORT =
	/(?<![\w$."'`])(?=(?:import\s*(?:\(\s*)?|(?:import|export)\b[\w$*{},\s]{0,2048}?\bfrom\s*)["']([^"'\n]{1,256})["'])/g;

/**
 * Fetches a bundle once, and both names and runs those very bytes. It throws a Refusal if no tab could run it.
 * @param {string} location
 * @param {Transfer} [transfer]
 * @returns {Promise<Bundle>}
 */
export async function loadBundle(location, transfer = {}) {
	const bytes = await gather(download(location, transfer), 'bundle', transfer);
	const load = await allowedLoader();
	const imported = await firstImport(new TextDecoder().decode(bytes), load);
	if (imported) throw new Refusal('not-self-contained', `it still imports ${imported}`);
	const {createProcessor} = await load(bytes).catch((error) => {
		throw new Refusal('unreadable-module', messageOf(error));
	});
	try {
		const processor = typeof createProcessor === 'function' ? createProcessor() : createProcessor;
		if (!processor) throw new Error('it has no createProcessor export that gives a processor');
		if ('kind' in processor) throw new Error('its processor has a "kind" key');
		return {identity: contentHash(bytes), processor, declarations: declarationsOf(processor.entities)};
	} catch (error) {
		throw new Refusal('not-a-processor', messageOf(error));
	}
}

/**
 * Returns what a module imports, if anything. The browser's own parser tells an import from a mention of one:
 * an @ in front of it is a syntax error, except in a comment, a string or a regular expression.
 * @param {string} text
 * @param {(bytes: Bytes) => Promise<unknown>} load
 */
async function firstImport(text, load) {
	const places = [...text.matchAll(IMPORT)];
	if (places.length === 0) return undefined;

	/** @param {number} count of the places to mark, from the first */
	const parses = (count) => {
		let seen = 0;
		const marked = text.replace(IMPORT, () => (seen++ < count ? '@' : '')).replace(/^#!/, '//');
		// No module of this name can be found, so nothing is fetched and nothing runs.
		const probe = new TextEncoder().encode(`import "efgit probe";${marked}`);
		return load(probe).catch((error) => !(error instanceof SyntaxError));
	};
	if (await parses(places.length)) return undefined;
	// The module is broken anyway, as loading it will show.
	if (!(await parses(0))) return undefined;

	let [mentions, broken] = [0, places.length];
	while (broken - mentions > 1) {
		const middle = Math.floor((mentions + broken) / 2);
		if (await parses(middle)) mentions = middle;
		else broken = middle;
	}
	return places[mentions][1];
}

async function allowedLoader() {
	for (const load of [importData, importBlob]) {
		// If even an empty module fails, the policy forbids this kind of URL, and the bundle is not at fault.
		if (await load(new Uint8Array()).catch(() => false)) return load;
	}
	throw new Refusal('forbidden-by-policy', 'the Content-Security-Policy allows neither data: nor blob: modules');
}

/** @param {string} url */
const importModule = (url) => import(/* webpackIgnore: true */ /* @vite-ignore */ url);

/** @param {Bytes} bytes */
function importData(bytes) {
	let binary = '';
	for (const byte of bytes) binary += String.fromCharCode(byte);
	return importModule(`data:text/javascript;base64,${btoa(binary)}`);
}

/** @param {Bytes} bytes */
function importBlob(bytes) {
	const url = URL.createObjectURL(new Blob([bytes], {type: 'text/javascript'}));
	return importModule(url).finally(() => URL.revokeObjectURL(url));
}
