// A manifest lists the patches that lead to its entry. A tab that holds a state on that way takes only the rest.

/** @import {Bytes, Patience, Transfer} from './download.js' */
/** @import {Install, Installed, Progress} from './install.js' */
/** @import {Manifest} from './manifest.js' */
/** @import {Head, Part} from './snapshot.js' */
import {abortedWith, download} from './download.js';
import {installParts, readChecked} from './install.js';
import {isObject} from './json.js';
import {rowKey} from './pages.js';
import {resolveBody} from './publication.js';
import {Refusal} from './refusal.js';
import {cutOf} from './withdrawals.js';

/**
 * @typedef {{cut?: number, digest?: string}} Point one state of a generation
 * @typedef {{location: string, contentHash: string, size: number, from: Point, to: Point}} Patch
 * @typedef {{entity: string, id: string[], deleted: boolean}} ChangedRow
 */

/**
 * What patches did to a store. Every row that differs between the two states is listed, once.
 * @typedef {object} Changes
 * @property {string} from the content hash of the state that was held
 * @property {string} to that of the state that is held now
 * @property {ChangedRow[]} rows
 */

const NAME = /(?:^|\/)patch-([\da-f]{64})\.ndjson\.gz$/;
const REQUESTS_AT_ONCE = 12;

/**
 * Returns the patches that lead from a state to a manifest's entry, or none if its list has no such way.
 * @param {Installed} held
 * @param {{index: string, manifest?: Manifest}} offer
 * @returns {Patch[]}
 */
export function patchesFrom(held, {index, manifest}) {
	if (!held.digest || !manifest?.entry || !Array.isArray(manifest.patches)) return [];
	const start = {cut: cutOf(held), digest: held.digest};
	/** @type {Point} */
	let next = {cut: cutOf(manifest.entry), digest: manifest.digest};
	/** @type {Patch[]} */
	const patches = [];
	for (const listed of [...manifest.patches].reverse()) {
		const digits = isObject(listed) && typeof listed.body === 'string' && NAME.exec(listed.body)?.[1];
		if (!digits || !isSame(listed.to, next)) break;
		const {body, size, from, to} = listed;
		patches.unshift({location: resolveBody(index, body), contentHash: `sha256:${digits}`, size, from, to});
		if (isSame(from, start)) return patches;
		next = from;
	}
	return [];
}

/**
 * @param {Point | undefined} a
 * @param {Point | undefined} b
 */
function isSame(a, b) {
	return Boolean(a?.digest) && a?.digest === b?.digest && a?.cut === b?.cut;
}

/**
 * Applies patches to the state that a store holds, all or none. What is wrong with one is thrown as a Refusal.
 * @param {Installed} held
 * @param {Patch[]} patches
 * @param {Install & Transfer & Patience} options
 * @returns {Promise<{installed: Installed, changes: Changes}>}
 */
export async function installPatches(held, patches, options) {
	const {entry, store} = options;
	const requests = abortedWith(options.signal);
	/** @type {Progress} */
	const progress = {received: 0, total: patches.reduce((total, {size}) => total + size, 0), rows: 0};
	const bodies = sideBySide(patches, {...options, signal: requests.signal}, progress);
	/** @type {Map<string, ChangedRow>} */
	const changed = new Map();

	/** @returns {AsyncGenerator<Part>} */
	async function* parts() {
		for (const {patch, body} of bodies) {
			for await (const part of readChecked(body, patch.contentHash, options, {isPatch: true})) {
				if ('head' in part) checkStep(part.head, patch, patch === patches.at(-1) ? entry.contentHash : undefined);
				for (const {entity, id, row} of 'mutations' in part ? part.mutations : []) {
					changed.set(rowKey(entity, id), {entity, id, deleted: !row});
				}
				yield part;
			}
		}
	}
	async function begin() {
		if (!(await store.beginPatch?.(held))) throw new Refusal('patch-mismatch', 'the store holds another state by now');
	}

	try {
		const installed = await installParts(parts(), begin, progress, options);
		return {installed, changes: {from: held.contentHash, to: installed.contentHash, rows: [...changed.values()]}};
	} finally {
		requests.abort();
	}
}

/**
 * @param {Head} head
 * @param {Patch} listed
 * @param {string} [contentHash] of the snapshot that it must lead to
 */
function checkStep({from, to, snapshot}, listed, contentHash) {
	if (!isSame(from, listed.from) || !isSame(to, listed.to)) {
		throw new Refusal('patch-mismatch', `${listed.location} does not join the states that the manifest says`);
	}
	if (contentHash && snapshot !== contentHash) {
		throw new Refusal('patch-mismatch', `${listed.location} leads to ${snapshot}, not to ${contentHash}`);
	}
}

/**
 * Yields each patch with its body, while the next few are on their way.
 * @param {Patch[]} patches
 * @param {Transfer & Patience} transfer
 * @param {Progress} progress
 */
function* sideBySide(patches, transfer, progress) {
	const asked = [];
	for (const patch of patches) {
		// Later requests may queue in the browser, so only the first shows whether the host is slow.
		const how = patch === patches[0] ? transfer : {...transfer, answerWithin: undefined};
		let counted = 0;
		const pieces = download(patch.location, how, ({received}) => {
			progress.received += received - counted;
			counted = received;
			// A host may send the files inflated.
			if (progress.received > (progress.total ?? 0)) progress.total = undefined;
		});
		asked.push({patch, body: begun(pieces)});
		if (asked.length === REQUESTS_AT_ONCE) yield* asked.splice(0, 1);
	}
	yield* asked;
}

/**
 * Starts a download now. A generator would wait until it is read.
 * @param {AsyncGenerator<Bytes>} pieces
 */
function begun(pieces) {
	const first = pieces.next();
	// A failure is thrown to whoever reads it.
	first.catch(() => {});
	async function* all() {
		const {done, value} = await first;
		if (done) return;
		yield value;
		yield* pieces;
	}
	return all();
}
