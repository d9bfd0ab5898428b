import assert from 'node:assert/strict';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {resolveBody, start} from '../reader/index.js';
import {
	app,
	BUNDLE,
	manifestIn,
	pets,
	publication,
	reasons,
	SEED,
	SEEDS,
	STREAM,
	sha256,
	silent,
	statusOf,
} from './support.js';

const REX = pets([['rex', 3]]);
const MANY = pets(Array.from({length: 20_000}, (_, i) => [`pet ${i}`, i]));

test('an app starts from its entry, asks for each file once, and for no seed', async () => {
	const options = app(publication('/a', REX, SEEDS), {locations: '/a/publication.json'});
	const {status, processor} = await start(options).done;
	assert.deepEqual(status.snapshot, {status: 'bootstrapped', at: 100, from: '/a/state.gz', attempts: []});
	assert.deepEqual(options.fetch.asked, [
		'/app.js',
		manifestIn('/a'),
		'/a/publication.json',
		'/a/efgit.json',
		'/a/state.gz',
	]);
	assert.deepEqual(await options.store.rows('pet'), [{id: 'rex', age: 3}]);
	assert.equal(processor.entities[0].name, 'pet');
	assert.deepEqual(structuredClone(status), status);
});

test('a returning app keeps its state, unless told to replace it', async () => {
	const {store} = app();
	await statusOf(app(publication('/a', REX), {store}));
	const newer = publication('/a', pets([['tom', 1]]));
	assert.deepEqual((await statusOf(app(newer, {store}))).snapshot, {status: 'kept-local', at: 100, behind: 0});
	await statusOf(app(newer, {store, replaceLocal: true}));
	assert.deepEqual(await store.rows('pet'), [{id: 'tom', age: 1}]);
});

test("another generation's state is not kept", async () => {
	const options = app(publication('/a', REX));
	options.store.commit({stream: STREAM, processor: sha256('older')});
	assert.equal((await statusOf(options)).snapshot.status, 'bootstrapped');
});

for (const [reason, files, options] of [
	['no-locations', {}, {locations: []}],
	['unreachable', {}],
	['unreadable-format', {'/b/publication.json': '{"format":1,"snapshots":[]}'}],
	['too-large', publication('/a', REX), {limits: {index: 10}}],
	['no-processor-identity', publication('/a', REX), {bundle: '/missing.js'}],
	['stream-mismatch', publication('/a', REX), {streamConfig: {finality: 17}}],
	['no-entry', {...publication('/b', REX), '/a/publication.json': '{"format":1,"snapshots":{"x":null}}'}],
]) {
	test(`the lookup names why there is no entry: ${reason}`, async () => {
		const {publication, snapshot} = await statusOf(app(files, options));
		assert.deepEqual([publication.status, publication.reason], ['refused', reason]);
		assert.deepEqual(publication.streams, reason === 'stream-mismatch' ? [STREAM] : undefined);
		assert.equal(snapshot?.reason, reason === 'no-processor-identity' ? undefined : reason);
	});
}

for (const [reason, bundle] of [
	['not-self-contained', `import{a as b}from"viem";${BUNDLE}`],
	['not-self-contained', `import "node:fs";${BUNDLE}`],
	['not-self-contained', `export*from'./x.js';${BUNDLE}`],
	['not-self-contained', `const later=()=>import("x");${BUNDLE}`],
	['not-self-contained', `// import\nimport a from "x";${BUNDLE}`],
	['not-self-contained', `const a=\`\${import("x")}\`;${BUNDLE}`],
	[undefined, `// import {a} from "viem"\n/* export * from './x.js' */${BUNDLE}`],
	[undefined, `#!/bin/node\nconst a='use import("x")',b=\` import "y"\`,c=/ import "z"/;${BUNDLE}`],
	['unreadable-module', '/* import "x" */export const = ;'],
	['unreadable-module', 'export const = ;'],
	['unreadable-module', 'throw new Error("no")'],
	['not-a-processor', 'export default ()=>({entities:[]})'],
	['not-a-processor', 'export const createProcessor=()=>({kind:"x",entities:[]})'],
	['not-a-processor', 'export const createProcessor=()=>({entities:[{name:"a b",id:"id"}]})'],
	[undefined, 'const words=["import","from"];await 0;export const createProcessor={entities:[],note:"é"}'],
]) {
	test(`the bundle ${bundle.slice(0, 60)} gives ${reason ?? 'a processor'}`, async () => {
		assert.equal((await statusOf(app({'/app.js': bundle}))).bundle.reason, reason);
	});
}

test('the refusal names the import, and not a mention of another', async () => {
	const bundle = `/* import "a" */const b=' import "b"';import "c";/* import "d" */${BUNDLE}`;
	assert.equal((await statusOf(app({'/app.js': bundle}))).bundle.message, 'it still imports c');
});

const stalling = (init) =>
	new Response(
		new ReadableStream({start: (stream) => stream.enqueue(gzipSync(MANY).subarray(0, 5000)), pull: () => silent(init)}),
	);

test('a mirror that stays silent, at once or in mid body, is given up', async () => {
	const files = {...publication('/b', MANY), ...publication('/c', REX), '/a/publication.json': silent};
	const locations = ['/a', '/b', '/c'].map((folder) => `${folder}/publication.json`);
	const status = await statusOf(app({...files, '/b/state.gz': stalling}, {locations, timeout: 200}));
	assert.deepEqual([reasons(status.publication), reasons(status.snapshot)], [['unreachable'], ['unreachable']]);
	assert.equal(status.snapshot.from, '/c/state.gz');
});

for (const [reason, body] of [
	['unreachable', undefined],
	['unreadable-format', gzipSync(MANY).subarray(0, -9)],
	['unreadable-format', gzipSync(gzipSync(MANY))],
	['integrity-mismatch', gzipSync(MANY.replace('pet 7"', 'cat 7"'))],
	['integrity-mismatch', MANY.slice(0, MANY.indexOf('["pet 900"'))],
	['processor-mismatch', pets([], {processor: 'another'})],
	['inside-reorg-window', pets([], {cursor: {key: 'lastSync', value: '{"latestBlock":111}'}})],
]) {
	test(`a body that is ${reason} leaves no cursor, and the next mirror's own entry is used`, async () => {
		const bad = {...publication('/a', MANY), '/a/state.gz': body};
		const options = app(bad);
		assert.equal((await statusOf(options)).snapshot.reason, reason);
		assert.deepEqual([await options.store.installed(), await options.store.rows('pet')], [undefined, []]);

		const {snapshot} = await statusOf(app({...bad, ...publication('/b', REX)}, {store: options.store}));
		assert.deepEqual([snapshot.from, reasons(snapshot)], ['/b/state.gz', [reason]]);
		assert.deepEqual(await options.store.rows('pet'), [{id: 'rex', age: 3}]);
	});
}

test('a large block arrives in parts, with progress', async () => {
	const options = app(publication('/a', MANY));
	const [sizes, seen] = [[], []];
	options.store.applyBlock = (_, mutations) => sizes.push(mutations.length);
	const starting = start(options);
	starting.subscribe(({snapshot}) => snapshot?.status === 'installing' && seen.push(snapshot));
	await starting.done;
	assert.ok(Math.max(...sizes) < 5000, `${sizes}`);
	assert.deepEqual([seen[0].rows, seen.at(-1).rows, seen.at(-1).received], [0, 20_000, gzipSync(MANY).length]);
});

test('cancelling rejects, commits nothing and tries no other mirror', async () => {
	const cancel = new AbortController();
	const options = app({...publication('/a', MANY), ...publication('/b', REX)}, {signal: cancel.signal});
	options.store.applyBlock = () => cancel.abort();
	const starting = start(options);
	await assert.rejects(starting.done, {name: 'AbortError'});
	starting.subscribe(({phase}) => options.fetch.asked.push(phase));
	assert.deepEqual(options.fetch.asked.slice(-2), ['/a/state.gz', 'cancelled']);
	assert.equal(await options.store.installed(), undefined);
});

test("a store's failure is not blamed on the mirror", async () => {
	const options = app({...publication('/a', REX), ...publication('/b', REX)});
	options.store.applyBlock = () => Promise.reject(new Error('quota'));
	const starting = start(options);
	await assert.rejects(starting.done, /quota/);
	starting.subscribe(({phase, failure}) => options.fetch.asked.push(`${phase}: ${failure}`));
	assert.deepEqual(options.fetch.asked.slice(-2), ['/a/state.gz', 'failed: quota']);
});

test("the index's seed is taken when asked for, from the next mirror if need be, and only once", async () => {
	const files = {...publication('/a', REX, SEEDS), ...publication('/b', REX, SEEDS), '/b/seed.gz': gzipSync(SEED)};
	const options = app(files, {seed: true});
	const {seed} = await statusOf(options);
	assert.deepEqual([seed.from, reasons(seed)], ['/b/seed.gz', ['unreachable']]);
	assert.deepEqual((await options.store.segments(STREAM))[0].events, JSON.parse(SEED).eventStream);
	assert.equal((await statusOf(options)).seed.reason, 'subtree-not-empty');
});

test('a refused seed writes nothing and does not stop the start', async () => {
	const files = {...publication('/a', REX), '/own.json': SEED};
	for (const [seed, reason] of [
		[true, 'no-locations'],
		[{locations: '/own.json', expectedContentHash: sha256('other')}, 'integrity-mismatch'],
	]) {
		const options = app(files, {seed});
		const status = await statusOf(options);
		assert.deepEqual([status.seed.reason, status.snapshot.status], [reason, 'bootstrapped']);
		assert.equal(await options.store.hasStream(STREAM), false);
	}
	const pinned = {locations: '/own.json', expectedContentHash: sha256(SEED)};
	assert.equal((await statusOf(app(files, {seed: pinned}))).seed.status, 'installed');
});

test("a mistake in the app's options is thrown at once", () => {
	assert.throws(() => start(app({}, {seed: {expectedContentHash: 'abc'}})), /malformed-pin/);
	assert.throws(() => start(app({}, {seed: true, store: {}})), /a seed needs a store/);
});

test("a body is found by etherfold's rule", () => {
	assert.equal(resolveBody('https://h.test/p/pr-1/publication.json?v=1', '../b/x.gz'), 'https://h.test/p/b/x.gz');
	assert.equal(resolveBody('/states/publication.json?a=/b', 'b/x.gz'), '/states/b/x.gz');
	assert.equal(resolveBody('publication.json', 'x.gz'), 'x.gz');
});
