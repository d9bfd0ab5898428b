// Stands in for @etherfold/browser 0.12, whose behaviour is known here only from reading its source. Like it, this
// takes the first valid index, checks no hash, keeps any state that it has, and never gives up its database.

import {generationDigest, identifyStream} from '../reader/identity.js';
import {contentHash} from '../reader/sha256.js';

const resultOf = (request) =>
	new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));

/** Opens a database that holds one value. */
export async function createStore(name) {
	const request = indexedDB.open(name);
	request.onupgradeneeded = () => request.result.createObjectStore('one');
	const database = await resultOf(request);
	const one = (mode) => database.transaction('one', mode).objectStore('one');
	return {
		name,
		read: () => resultOf(one('readonly').get(0)),
		write: (value) =>
			new Promise((resolve) => one('readwrite').put(value, 0).transaction.addEventListener('complete', resolve)),
	};
}

async function readIndex({locations, fetch}) {
	let reason = 'unreachable';
	for (const from of locations) {
		const response = await fetch(from).catch(() => undefined);
		if (!response?.ok) continue;
		const index = await response.json().catch(() => undefined);
		if (index?.format === 1 && index.snapshots) return {index, from};
		reason = 'unreadable-format';
	}
	return {reason};
}

/** Installs a body if the store is empty. All that it keeps is the hash of what it was given. */
async function install(store, location, fetch) {
	if (await store.read()) return 'kept-local';
	if (!location) return 'no-locations';
	const response = await fetch(location).catch(() => undefined);
	if (!response?.ok) return 'unreachable';
	let bytes = new Uint8Array(await response.arrayBuffer());
	if (bytes[0] === 0x1f && bytes[1] === 0x8b) {
		const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
		bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
	}
	await store.write(contentHash(bytes));
	return 'installed';
}

export function stateFactoriesFrom({open, fetch}) {
	return {
		async createState(context, _patience, _bundle, published) {
			const store = await open(context, []);
			return {store, outcome: await install(store, published?.locations[0], fetch)};
		},
	};
}

export async function hostIndexer({processorBundle, source, config, publication, keepStream, createState}) {
	const stream = identifyStream(source, config.stream).digest;
	const {index, from, reason} = await readIndex(publication);
	const bodyOf = (entry) => entry && new URL(entry.body, from).href;
	await install(keepStream, bodyOf(index?.seeds?.[stream]), publication.fetch);

	const processor = contentHash(new Uint8Array(await (await fetch(processorBundle.url)).arrayBuffer()));
	const entry = index?.snapshots[generationDigest(stream, processor)];
	const onOtherStreams = Object.values(index?.snapshots ?? {}).some((other) => other.processor === processor);
	const lookup = reason ?? (entry ? 'found' : onOtherStreams ? 'stream-mismatch' : 'no-entry');
	const {store, outcome} = await createState({stream}, {}, undefined, entry && {locations: [bodyOf(entry)], processor});
	return {lookup, outcome, database: store.name, state: await store.read(), seed: await keepStream.read()};
}
