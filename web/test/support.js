import {createHash} from 'node:crypto';
import {readFileSync} from 'node:fs';
import {gzipSync} from 'node:zlib';
import {generationDigest, identifyStream, MemoryStore, start} from '../reader/index.js';

export const VECTORS = new URL('../../testdata/vectors/', import.meta.url);

/** Returns how much a test does: one value in the quick suite, and another with EFGIT_TEST_LONG. */
export const size = (quick, long) => (process.env.EFGIT_TEST_LONG ? long : quick);

export const vectorBytes = (path) => readFileSync(new URL(path, VECTORS));

export const vector = (path) => JSON.parse(vectorBytes(path));

export const sha256 = (data) => `sha256:${createHash('sha256').update(data).digest('hex')}`;

/** Returns a fetch that serves files, in pieces of a size, and notes what it is asked for. A function answers for itself. */
export function serving(files, pieceSize = 65536) {
	const fetch = async (url, init) => {
		const [location] = url.split('?');
		fetch.asked.push(location);
		init.signal.throwIfAborted();
		const file = files[location];
		if (typeof file === 'function') return file(init);
		if (file === undefined) return new Response('not found', {status: 404});
		const bytes = Buffer.from(file);
		let at = 0;
		const pull = (stream) => {
			if (at >= bytes.length) return stream.close();
			stream.enqueue(new Uint8Array(bytes.subarray(at, at + pieceSize)));
			at += pieceSize;
		};
		return new Response(new ReadableStream({pull}));
	};
	fetch.asked = [];
	return fetch;
}

export const ndjson = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

export const block = (number) => ({block: {number, hash: `0x${number}`, timestamp: number}});

export const BUNDLE = 'export const createProcessor=()=>({entities:[{name:"pet",id:"id",fields:{age:"integer"}}]});';
export const SOURCE = vector('seed/admission.json').sources.base;
export const STREAM = identifyStream(SOURCE, {finality: 12}).digest;
export const GENERATION = generationDigest(STREAM, sha256(BUNDLE));

/** Returns a snapshot of BUNDLE's entity, at block 100. */
export function pets(rows, head = {}) {
	const cursor = {key: 'lastSync', value: '{"latestBlock":112}'};
	return ndjson([
		{format: 2, processor: sha256(BUNDLE), takenAt: block(100).block, floor: 100, cursor, ...head},
		{declare: 'pet', id: ['id'], fields: [['age', 'integer']]},
		block(100),
		{entity: 'pet'},
		...rows,
	]);
}

/** Returns a snapshot of one pet, with a cut of its own. */
export function petAt(cut, name) {
	return pets([[name, 1]], {
		cursor: {key: 'lastSync', value: JSON.stringify({latestBlock: cut + 12, lastToBlock: cut})},
	});
}

/** Returns the ledger and the list of a folder, in which the cuts of some documents are withdrawn. */
export function withdrawing(folder, key, [fromCut, toCut], documents) {
	const withdrawals = {[key]: {fromCut, toCut, count: documents.length}};
	return {
		[`${folder}/efgit.json`]: JSON.stringify({layout: 2, withdrawals}),
		[`${folder}/efgit-withdrawn.json`]: JSON.stringify({contentHashes: documents.map(sha256)}),
	};
}

/** Returns the files of a publication of one snapshot, in a folder. */
export function publication(folder, document, seeds) {
	const entry = {stream: STREAM, processor: sha256(BUNDLE), body: 'state.gz', contentHash: sha256(document)};
	const {cursor} = JSON.parse(document.split('\n', 1)[0]);
	const snapshots = {[GENERATION]: {...entry, cut: cursor && JSON.parse(cursor.value).lastToBlock}};
	return {
		[`${folder}/publication.json`]: JSON.stringify({format: 1, snapshots, seeds}),
		[`${folder}/state.gz`]: gzipSync(document),
	};
}

export const manifestIn = (folder, key = GENERATION) => `${folder}/efgit-manifests/${key}.txt`;

/** Returns a snapshot's manifest and its body, in a folder. It was saved at that second. */
export function manifested(folder, document, {epoch = 0, second = 1} = {}) {
	const {snapshots} = JSON.parse(publication('', document)['/publication.json']);
	const savedAt = new Date(second * 1000).toJSON();
	const entry = {...snapshots[GENERATION], body: `${sha256(document).slice(7, 15)}.gz`, savedAt};
	return {
		[manifestIn(folder)]:
			`${JSON.stringify({format: 1, generation: GENERATION, epoch, entry, digest: '', patches: []})}\n`,
		[`${folder}/${entry.body}`]: gzipSync(document),
	};
}

export const petIn = async (store) => (await store.rows('pet')).map(({id}) => id).join();

export const SEED = vector('seed/admission.json').cases[0].locations[0].text;
export const SEEDS = {[STREAM]: {stream: STREAM, body: 'seed.gz'}};

/** Returns the options of an app that has two mirrors, /a and /b. */
export function app(files, options) {
	return {
		locations: ['/a/publication.json', '/b/publication.json'],
		source: SOURCE,
		streamConfig: {finality: 12},
		bundle: '/app.js',
		store: new MemoryStore(),
		fetch: serving({'/app.js': BUNDLE, ...files}),
		...options,
	};
}

export const statusOf = async (options) => (await start(options).done).status;
export const reasons = ({attempts}) => attempts.map(({reason}) => reason);

export const silent = ({signal}) =>
	new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
