import assert from 'node:assert/strict';
import {createHash, generateKeyPairSync, sign} from 'node:crypto';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {connect} from '../reader/etherfold.js';
import {MemoryStore, start, watch} from '../reader/index.js';
import {app, manifested, manifestIn, petAt, petIn, SEED, STREAM, sha256, statusOf} from './support.js';

function newKey() {
	const {publicKey, privateKey} = generateKeyPairSync('ed25519');
	const bytes = Buffer.concat([Buffer.of(1), Buffer.from(publicKey.export({format: 'jwk'}).x, 'base64url')]);
	const id = createHash('sha256').update('efgit\n').update(bytes).digest().subarray(0, 4);
	const signatureOf = (text) => Buffer.concat([id, sign(null, Buffer.from(text), privateKey)]).toString('base64');
	return {
		text: `efgit+${id.toString('hex')}+${bytes.toString('base64')}`,
		sign: (text) => `${text}\n— efgit ${signatureOf(text)}\n`,
	};
}

const [OURS, SPARE] = [newKey(), newKey()];
const HOUR = 3600;

function signed(key, document, when) {
	const files = manifested('/a', document, when);
	return {...files, [manifestIn('/a')]: key.sign(files[manifestIn('/a')])};
}

function appWith(keys, store, files, options) {
	const locations = '/a/publication.json';
	return app(files, {locations, store, keys: keys?.map(({text}) => text), follow: true, ...options});
}

const visit = (...how) => statusOf(appWith(...how));

test('keys that are not keys are a mistake, which repeats none of them', async () => {
	for (const keys of [[], null, '', OURS.text, [undefined], [''], new Array(1), [OURS.text, 'PRIVATE+KEY+efgit']]) {
		const isClear = (error) => error instanceof TypeError && /^keys/.test(error.message) && !/PRIVATE/.test(error);
		assert.throws(() => start(app({}, {keys})), isClear);
		assert.throws(() => watch(app({}, {keys})), isClear);
		await assert.rejects(connect(app({}, {keys})), isClear);
	}
});

test('without Ed25519 a tab says so, and keeps its rows', async (t) => {
	const store = new MemoryStore();
	await visit([OURS], store, signed(OURS, petAt(100, 'ada')));
	t.mock.method(crypto.subtle, 'importKey', () => Promise.reject(new DOMException('unknown', 'NotSupportedError')));
	const withoutTheCurve = await visit([OURS], store, signed(OURS, petAt(101, 'bob')));
	t.mock.getter(globalThis, 'crypto', () => ({}));
	const overPlainHTTP = await visit([OURS], store, signed(OURS, petAt(101, 'bob')));
	for (const {publication, snapshot} of [withoutTheCurve, overPlainHTTP]) {
		assert.deepEqual([publication.reason, snapshot.status], ['no-ed25519', 'kept-local']);
	}
	assert.equal(await petIn(store), 'ada');
});

test('a watch does not show rows that were installed without its keys', async () => {
	const store = new MemoryStore();
	const files = manifested('/a', petAt(100, 'ada'));
	await visit(undefined, store, files);
	assert.equal((await visit([OURS], store, files)).local.status, 'unsigned');

	const watching = watch(appWith([OURS], store, files));
	const view = await new Promise((resolve) => watching.subscribe((v) => (v.ready || v.failure) && resolve(v)));
	watching.stop();
	assert.deepEqual([view.ready, view.failure.reason], [false, 'unsigned']);
});

test("dropping a stolen key drops the thief's rows and epoch", async () => {
	const store = new MemoryStore();
	await visit([OURS, SPARE], store, signed(OURS, petAt(900, 'thief'), {epoch: 9e11}));
	assert.equal((await visit([SPARE], store, {})).local.status, 'unsigned');
	await visit([SPARE], store, signed(SPARE, petAt(100, 'ada'), {epoch: 5}));
	assert.equal(await petIn(store), 'ada');
});

test('a replay is no fresh start, even if its clock was ahead, but a later site is', async () => {
	for (const epoch of [0, 1000]) {
		const store = new MemoryStore();
		await visit([OURS], store, signed(OURS, petAt(200, 'ada'), {epoch, second: 1000}));
		for (const second of [999, 1000 + HOUR]) {
			await visit([OURS], store, signed(OURS, petAt(100, 'replay'), {second}), {replaceLocal: true});
			assert.equal(await petIn(store), 'ada');
		}
		await visit([OURS], store, signed(OURS, petAt(100, 'afresh'), {second: 1001 + HOUR}));
		assert.equal(await petIn(store), 'afresh');
	}
});

test('a store that may show rows early gets none of a false body', async () => {
	const store = Object.assign(new MemoryStore(), {hidesUncommitted: undefined});
	const begin = test.mock.method(store, 'begin');
	const files = signed(OURS, petAt(100, 'ada'));
	const body = Object.keys(files).find((name) => name.endsWith('.gz'));
	const {snapshot} = await visit([OURS], store, {...files, [body]: gzipSync(petAt(100, 'false'))});
	assert.deepEqual([snapshot.reason, begin.mock.callCount()], ['integrity-mismatch', 0]);
	await visit([OURS], store, files);
	assert.equal(await petIn(store), 'ada');
});

test('a stored seed stays only if a key has signed for it', async () => {
	const entry = {stream: STREAM, body: 'seed.gz', contentHash: sha256(SEED)};
	const manifest = `${JSON.stringify({format: 1, stream: STREAM, epoch: 0, entry})}\n`;
	const siteWith = (text) => ({[manifestIn('/a', STREAM)]: text, '/a/seed.gz': gzipSync(SEED)});
	const store = new MemoryStore();
	const seedOf = async (keys, text) => (await visit(keys, store, siteWith(text), {seed: true})).seed;

	assert.equal((await seedOf(undefined, manifest)).status, 'installed');
	assert.equal((await seedOf([OURS], manifest)).removed.reason, 'unsigned');
	assert.equal(await store.hasStream(STREAM), false);

	await seedOf(undefined, manifest);
	assert.equal((await seedOf([OURS], OURS.sign(manifest))).reason, 'subtree-not-empty');
	await seedOf([OURS], manifest);
	assert.equal(await store.hasStream(STREAM), true);
});
