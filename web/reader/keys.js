// A signed manifest is a C2SP signed note with Ed25519, read here as golang.org/x/mod/sumdb/note reads it.

/** @import {Line} from './epochs.js' */
import {toHex} from './hex.js';
import {messageOf, Refusal} from './refusal.js';
import {Sha256} from './sha256.js';

/**
 * @typedef {object} Key
 * @property {string} text as `efgit keygen` prints it
 * @property {string} label its name and its id, by which a signature refers to it
 * @property {Uint8Array<ArrayBuffer>} bytes
 */

const KEY = /^([^+\p{White_Space}]+)\+([\da-fA-F]{8})\+([A-Za-z\d+/]{44})$/u;
const SIGNATURE = /^— ([^+\p{White_Space}]+) ([A-Za-z\d+/]+={0,2})$/u;
const ED25519 = 1;
const ID_BYTES = 4;
const MOST_SIGNATURES = 100;
const NEWLINE = 0x0a;
const SPACE = 0x20;

/**
 * Reads an app's option `keys`, and throws if it is given and is not a list of public keys.
 * @param {string[] | undefined} texts
 * @returns {Key[] | undefined}
 */
export function parseKeys(texts) {
	if (texts === undefined) return undefined;
	if (!Array.isArray(texts) || texts.length === 0) {
		throw new TypeError('keys must be a list of one or more public keys. Leave it out for a site that is not signed');
	}
	return Array.from(texts, (text, i) => {
		const key = parseKey(String(text).trim());
		// It may be a private key, so it is not repeated.
		if (!key) throw new TypeError(`keys[${i}] is not a public key. Give the line that \`efgit keygen\` printed`);
		return key;
	});
}

/**
 * @param {string} text
 * @returns {Key | undefined}
 */
function parseKey(text) {
	const [, name, id, base64] = KEY.exec(text) ?? [];
	if (!name) return undefined;
	const bytes = fromBase64(base64);
	const hash = new Sha256().update(new TextEncoder().encode(`${name}\n`)).update(bytes);
	if (bytes[0] !== ED25519 || !hash.hex().startsWith(id.toLowerCase())) return undefined;
	const label = `${name}+${id.toLowerCase()}`;
	return {text: `${label}+${base64}`, label, bytes: bytes.slice(1)};
}

/**
 * Reports whether a build may use a stored body. With keys, one of them must have signed for it.
 * @param {{line?: Line}} held
 * @param {string[] | undefined} keys their texts
 */
export function isVouchedFor({line}, keys) {
	return !keys || keys.some((key) => key === line?.signer);
}

/**
 * Returns the text of a key that has signed a note, or throws a Refusal.
 * @param {Uint8Array} note
 * @param {Key[]} keys
 */
export async function signerOf(note, keys) {
	const {text, signatures} = openNote(note);
	let signer;
	for (const key of keys) {
		const signature = signatures.find(({label}) => label === key.label);
		if (!signature) continue;
		if (!(await verify(key, signature.bytes, text))) throw unsigned(`its signature by ${key.label} is false`);
		signer ??= key.text;
	}
	if (!signer) throw unsigned(`none of the app's keys has signed it: ${keys.map(({label}) => label).join(', ')}`);
	return signer;
}

/** @param {Uint8Array} note */
function openNote(note) {
	const whole = textOf(note);
	const blankLine = whole.lastIndexOf('\n\n');
	if (blankLine < 0) throw unsigned('it has no signature');
	const lines = whole.slice(blankLine + 2).split('\n');
	if (lines.pop() !== '' || lines.length > MOST_SIGNATURES) throw malformed();
	return {text: new TextEncoder().encode(whole.slice(0, blankLine + 1)), signatures: lines.map(parseSignature)};
}

/**
 * Decodes a note so that encoding it gives the same bytes.
 * @param {Uint8Array} note
 */
function textOf(note) {
	if (note.some((byte) => byte < SPACE && byte !== NEWLINE)) throw malformed();
	try {
		return new TextDecoder('utf-8', {fatal: true, ignoreBOM: true}).decode(note);
	} catch {
		throw malformed();
	}
}

/** @param {string} line */
function parseSignature(line) {
	const [, name, base64] = SIGNATURE.exec(line) ?? [];
	if (!name || base64.length % 4 !== 0) throw malformed();
	const bytes = fromBase64(base64);
	if (bytes.length <= ID_BYTES) throw malformed();
	return {label: `${name}+${toHex(bytes.subarray(0, ID_BYTES))}`, bytes: bytes.slice(ID_BYTES)};
}

/**
 * @param {Key} key
 * @param {Uint8Array<ArrayBuffer>} signature
 * @param {Uint8Array<ArrayBuffer>} text
 */
async function verify(key, signature, text) {
	const subtle = globalThis.crypto?.subtle;
	if (!subtle) throw new Refusal('no-ed25519', 'only a page that is served over HTTPS can check a signature');
	const imported = await subtle.importKey('raw', key.bytes, 'Ed25519', false, ['verify']).catch((error) => {
		throw new Refusal('no-ed25519', `this browser cannot check an Ed25519 signature: ${messageOf(error)}`);
	});
	return subtle.verify('Ed25519', imported, signature, text).catch(() => false);
}

/** @param {string} base64 */
function fromBase64(base64) {
	return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

/** @param {string} message */
export function unsigned(message) {
	return new Refusal('unsigned', message);
}

function malformed() {
	return unsigned('it is not a well-formed signed note');
}
