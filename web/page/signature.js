// Who has signed an entry's manifest. The page trusts no key, so it checks no signature and says so.

/** @import {Body} from './site.js' */
import {download, gather} from '../reader/download.js';
import {toHex} from '../reader/hex.js';
import {fill, h} from './dom.js';
import {unlessAbsent} from './network.js';

// A line of a signed note: the key's name, and then its id and the signature in base64.
const SIGNATURE = /^— \S+ ([A-Za-z0-9+/]{8})[A-Za-z0-9+/]+={0,2}$/gm;
const ID_BYTES = 4;
const MOST_NAMED = 3;

/**
 * Returns a text that says, once the manifest is read, whether an entry is signed.
 * @param {Body} body
 */
export function signatureOf(body) {
	const text = h('span', {class: 'signature'}, '…');
	keysOf(body).then(
		(keys) => fill(text, describe(keys)),
		() => fill(text, 'signature unknown'),
	);
	return text;
}

/** @param {string[]} keys */
function describe(keys) {
	if (keys.length === 0) return 'not signed';
	const named = keys.slice(0, MOST_NAMED).map((id, i) => [i > 0 && ', ', h('code', {}, id)]);
	const start = keys.length === 1 ? 'carries a signature of key ' : 'carries signatures of keys ';
	return h('span', {}, start, named.flat(), keys.length > MOST_NAMED && ' and others', ', not checked here');
}

/**
 * Returns the ids of the keys that a manifest's signatures name. It throws if that is another entry's manifest.
 * @param {Body} body
 */
async function keysOf({key, entry}) {
	const path = `efgit-manifests/${encodeURIComponent(key)}.txt`;
	const bytes = await unlessAbsent((own) => gather(download(new URL(path, document.baseURI).href, own), 'index', {}));
	if (!bytes) return [];
	const [line, ...rest] = new TextDecoder().decode(bytes).split('\n');
	if (JSON.stringify(JSON.parse(line).entry) !== JSON.stringify(entry)) throw new Error(`${path} has another entry`);
	const ids = Array.from(rest.join('\n').matchAll(SIGNATURE), ([, start]) => {
		const decoded = Uint8Array.from(atob(start), (character) => character.charCodeAt(0));
		return toHex(decoded.subarray(0, ID_BYTES));
	});
	return [...new Set(ids)];
}
