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

// As etherfold does, this searches the text for imports. The lengths are bounded so that the search takes linear time.
const IMPORT =
	/(?<![\w$."'`])(?:import\s*(?:\(\s*)?|(?:import|export)\b[\w$*{},\s]{0,2048}?\bfrom\s*)["']([^"'\n]{1,256})["']/;

/**
 * Fetches a bundle once, and both names and runs those very bytes. It throws a Refusal if no tab could run it.
 * @param {string} location
 * @param {Transfer} [transfer]
 * @returns {Promise<Bundle>}
 */
export async function loadBundle(location, transfer = {}) {
	const bytes = await gather(download(location, transfer), 'bundle', transfer);
	const imported = IMPORT.exec(new TextDecoder().decode(bytes));
	if (imported) throw new Refusal('not-self-contained', `it still imports ${imported[1]}`);
	const {createProcessor} = await instantiate(bytes);
	try {
		const processor = typeof createProcessor === 'function' ? createProcessor() : createProcessor;
		if (!processor) throw new Error('it has no createProcessor export that gives a processor');
		if ('kind' in processor) throw new Error('its processor has a "kind" key');
		return {identity: contentHash(bytes), processor, declarations: declarationsOf(processor.entities)};
	} catch (error) {
		throw new Refusal('not-a-processor', messageOf(error));
	}
}

/** @param {Bytes} bytes */
async function instantiate(bytes) {
	for (const load of [importData, importBlob]) {
		// If even an empty module fails, the policy forbids this kind of URL, and the bundle is not at fault.
		const allowed = await load(new Uint8Array()).catch(() => false);
		if (!allowed) continue;
		return load(bytes).catch((error) => {
			throw new Refusal('unreadable-module', messageOf(error));
		});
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
