import assert from 'node:assert/strict';
import {test} from 'node:test';
import {MemoryStore} from '../reader/index.js';
import {app, manifestIn, petAt, publication, SEED, STREAM, sha256, statusOf, withdrawing} from './support.js';

const {coverage, eventStream} = JSON.parse(SEED);
const WRONG = JSON.stringify({...JSON.parse(SEED), eventStream: eventStream.slice(1)});
const WITHDRAWN = withdrawing('/a', STREAM, [coverage.toBlock, coverage.toBlock], [WRONG]);

function listing(seed) {
	const entry = {stream: STREAM, body: 'seed.gz', contentHash: sha256(seed), coverage};
	return {...publication('/a', petAt(100, 'rex'), {[STREAM]: entry}), '/a/seed.gz': seed};
}

const seedOf = async (files, store, seed = true) => (await statusOf(app(files, {store, seed}))).seed;
const eventsIn = async (store) => (await store.segments(STREAM)).flatMap(({events}) => events);

async function storeWith(seed, store = new MemoryStore()) {
	assert.equal((await seedOf(listing(seed), store)).status, 'installed');
	return store;
}

test('a withdrawn seed is not even downloaded', async () => {
	const options = app({...listing(WRONG), ...WITHDRAWN}, {seed: true});
	const {seed, snapshot} = await statusOf(options);
	assert.deepEqual([seed.status, seed.reason, snapshot.status], ['not-installed', 'withdrawn', 'bootstrapped']);
	assert.ok(!options.fetch.asked.includes('/a/seed.gz'));
});

test("a withdrawn seed is refused from the app's own location, and under another seed's entry", async () => {
	const store = new MemoryStore();
	const files = {...listing(SEED), '/a/seed.gz': WRONG, '/own.json': WRONG, ...WITHDRAWN};
	for (const rules of [true, {locations: '/own.json', expectedContentHash: sha256(WRONG)}]) {
		assert.equal((await seedOf(files, store, rules)).reason, 'withdrawn');
	}
	assert.equal(await store.hasStream(STREAM), false);
});

test('no seed is installed while the ledger cannot be read, and one that is there is not checked', async () => {
	const files = {...listing(WRONG), '/a/efgit.json': () => new Response('', {status: 503})};
	const refused = await seedOf(files, new MemoryStore());
	assert.deepEqual([refused.reason, refused.message], ['unreachable', '/a/efgit.json: HTTP 503']);
	const kept = await seedOf(files, await storeWith(WRONG));
	assert.deepEqual([kept.reason, kept.unchecked.reason], ['subtree-not-empty', 'unreachable']);
});

test('an installed seed that is withdrawn is replaced, once', async () => {
	const store = await storeWith(WRONG);
	const files = {...listing(SEED), ...WITHDRAWN};
	const seed = await seedOf(files, store);
	assert.deepEqual([seed.status, seed.replaced.reason], ['installed', 'withdrawn']);
	assert.deepEqual(await eventsIn(store), eventStream);
	assert.equal((await seedOf(files, store)).reason, 'subtree-not-empty');
});

test('it is removed if there is no good one', async () => {
	const store = await storeWith(WRONG);
	const seed = await seedOf({...listing(WRONG), ...WITHDRAWN}, store);
	assert.deepEqual([seed.reason, seed.removed.reason], ['withdrawn', 'withdrawn']);
	assert.equal(await store.hasStream(STREAM), false);
	assert.equal((await seedOf({...listing(SEED), ...WITHDRAWN}, store)).status, 'installed');
});

test('segments that the app saved itself are no seed, and stay', async () => {
	const store = new MemoryStore();
	store.saveSegment(STREAM, {
		lastFromBlock: 0,
		lastToBlock: coverage.toBlock,
		latestBlock: coverage.toBlock + 12,
		events: [],
	});
	assert.equal((await seedOf({...listing(SEED), ...WITHDRAWN}, store)).reason, 'subtree-not-empty');
});

test('a store that cannot replace its seed is told that it may be withdrawn', async () => {
	const store = Object.assign(new MemoryStore(), {installedSeed: undefined, replaceStream: undefined});
	await storeWith(WRONG, store);
	const seed = await seedOf({...listing(SEED), ...WITHDRAWN}, store);
	assert.deepEqual([seed.reason, seed.unchecked.reason], ['subtree-not-empty', 'withdrawn']);
});

function manifesting(folder, seed, epoch) {
	const entry = seed && {stream: STREAM, body: 'seed.gz', contentHash: sha256(seed), coverage};
	const manifest = JSON.stringify({format: 1, stream: STREAM, epoch, entry});
	return {[manifestIn(folder, STREAM)]: manifest, [`${folder}/seed.gz`]: seed ?? undefined};
}

test('a new epoch replaces a seed, and a stale mirror does not bring it back', async () => {
	const store = new MemoryStore();
	await seedOf(manifesting('/a', WRONG, 0), store);
	const removed = await seedOf({...manifesting('/a', WRONG, 0), ...manifesting('/b', null, 50)}, store);
	assert.deepEqual([removed.reason, removed.removed.reason], ['no-locations', 'withdrawn']);
	await seedOf(manifesting('/a', WRONG, 0), store);
	assert.equal(await store.hasStream(STREAM), false);

	await seedOf({...manifesting('/a', WRONG, 0), ...manifesting('/b', SEED, 50)}, store);
	assert.deepEqual(await eventsIn(store), eventStream);
});

test('a seed that a new epoch puts back is kept, with what the app has added', async () => {
	const store = new MemoryStore();
	await seedOf(manifesting('/a', SEED, 0), store);
	store.saveSegment(STREAM, {events: ['own']});
	await seedOf(manifesting('/a', SEED, 50), store);
	assert.equal((await seedOf(manifesting('/a', WRONG, 50), store)).reason, 'subtree-not-empty');
	assert.deepEqual(await eventsIn(store), [...eventStream, 'own']);
});
