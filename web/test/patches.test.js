import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';
import {gzipSync} from 'node:zlib';
import {MemoryStore, start, watch} from '../reader/index.js';
import {
	app,
	BUNDLE,
	block,
	GENERATION,
	manifestIn,
	ndjson,
	reasons,
	STREAM,
	serving,
	sha256,
	statusOf,
} from './support.js';

const PET = {declare: 'pet', id: ['id'], fields: [['age', 'integer']]};

// What each hour does. Then come idle ones.
const HOURS = [
	[
		['ada', 1],
		['bob', 1],
	],
	[['ada', 2], {delete: ['bob']}],
	[
		['bob', 3],
		['cat', 3],
	],
	[{delete: ['ada']}],
];
const ROWS = [
	[
		['ada', 1],
		['bob', 1],
	],
	[['ada', 2]],
	[
		['ada', 2],
		['bob', 3],
		['cat', 3],
	],
	[
		['bob', 3],
		['cat', 3],
	],
];

const pointAt = (hour) => ({cut: 100 + hour, digest: `rows ${Math.min(hour, 3)}`});

function headAt(hour) {
	const cursor = {key: 'lastSync', value: JSON.stringify({latestBlock: 112 + hour, lastToBlock: 100 + hour})};
	const {block: takenAt} = block(100 + Math.min(hour, 3));
	return {processor: sha256(BUNDLE), takenAt, floor: takenAt.number, cursor};
}

function snapshotAt(hour) {
	const head = {format: 2, ...headAt(hour)};
	return ndjson([head, PET, {block: head.takenAt}, {entity: 'pet'}, ...ROWS[Math.min(hour, 3)]]);
}

function patchTo(hour, change) {
	const step = {from: pointAt(hour - 1), to: pointAt(hour), snapshot: sha256(snapshotAt(hour))};
	const head = {patch: 1, ...step, ...headAt(hour), ...change};
	if (!HOURS[hour]) return ndjson([head, {block: head.takenAt}]);
	return ndjson([head, PET, {block: head.takenAt}, {entity: 'pet'}, ...HOURS[hour]]);
}

const nameOf = (patch) => `patch-${sha256(patch).slice(7)}.ndjson.gz`;

/** Returns a folder's files at an hour. `documents` replace some patches, and `edit` may change the manifest. */
function siteAt(hour, {folder = '/a', documents = {}, edit} = {}) {
	const {cut, digest} = pointAt(hour);
	const contentHash = sha256(snapshotAt(hour));
	const savedAt = new Date(cut * 1000).toJSON();
	const entry = {stream: STREAM, processor: sha256(BUNDLE), body: `state-${hour}`, contentHash, cut, savedAt};
	const manifest = {format: 1, generation: GENERATION, epoch: 0, entry, digest, patches: []};
	const files = {[`${folder}/${entry.body}`]: gzipSync(snapshotAt(hour))};
	for (let to = 1; to <= hour; to++) {
		const patch = documents[to] ?? patchTo(to);
		const [body, bytes] = [nameOf(patch), gzipSync(patch)];
		files[`${folder}/${body}`] = bytes;
		manifest.patches.push({body, size: bytes.length, from: pointAt(to - 1), to: pointAt(to)});
	}
	edit?.(manifest);
	return {...files, [manifestIn(folder)]: JSON.stringify(manifest)};
}

async function storeAt(hour, store = new MemoryStore()) {
	await statusOf(app(siteAt(hour), {store}));
	return store;
}

/** Returns the status of a start that follows, and the kinds of body that it asked for. */
async function comeBack(store, files, more) {
	const options = app(files, {store, follow: true, ...more});
	const {snapshot} = await statusOf(options);
	return {...snapshot, asked: options.fetch.asked.flatMap((url) => /\/(state|patch)-/.exec(url)?.[1] ?? [])};
}

async function expectHour(store, hour) {
	const rows = (await store.rows('pet')).map(({id, age}) => [id, age]);
	assert.deepEqual(rows.sort(), ROWS[Math.min(hour, 3)]);
	assert.deepEqual(await store.installed(), await (await storeAt(hour)).installed());
}

test('from any hour to any later one, a tab takes the patches in between', async () => {
	for (let from = 0; from < 5; from++) {
		for (let to = from + 1; to <= 5; to++) {
			const store = await storeAt(from);
			const {status, asked} = await comeBack(store, siteAt(to));
			assert.deepEqual([status, asked], ['bootstrapped', Array(to - from).fill('patch')]);
			await expectHour(store, to);
		}
	}
});

test('the status lists each changed row once', async () => {
	const {changes} = await comeBack(await storeAt(0), siteAt(3));
	assert.deepEqual(changes, {
		from: sha256(snapshotAt(0)),
		to: sha256(snapshotAt(3)),
		rows: [
			{entity: 'pet', id: ['ada'], deleted: true},
			{entity: 'pet', id: ['bob'], deleted: false},
			{entity: 'pet', id: ['cat'], deleted: false},
		],
	});
});

const SECOND = `/a/${nameOf(patchTo(2))}`;
for (const [fault, reason, files] of [
	['is missing', 'unreachable', {...siteAt(3), [SECOND]: undefined}],
	['is cut short', 'unreadable-format', {...siteAt(3), [SECOND]: gzipSync(patchTo(2)).subarray(0, 100)}],
	['has another row', 'integrity-mismatch', {...siteAt(3), [SECOND]: patchTo(2).replace('"cat",3', '"cat",4')}],
	['is a snapshot', 'unreadable-format', siteAt(3, {documents: {2: snapshotAt(2)}})],
	['starts elsewhere', 'patch-mismatch', siteAt(3, {documents: {2: patchTo(2, {from: pointAt(0)})}})],
	['leads to another snapshot', 'patch-mismatch', siteAt(3, {documents: {3: patchTo(3, {snapshot: 'other'})}})],
]) {
	test(`if a patch ${fault}, none is applied, and the tab takes the snapshot`, async () => {
		const store = await storeAt(0);
		const stuck = await comeBack(store, {...files, '/a/state-3': undefined});
		assert.deepEqual([stuck.status, reasons(stuck)], ['kept-local', [reason, 'unreachable']]);
		await expectHour(store, 0);

		const installed = await comeBack(store, files);
		assert.deepEqual([installed.from, installed.changes, reasons(installed)], ['/a/state-3', undefined, [reason]]);
		await expectHour(store, 3);
	});
}

for (const [why, edit] of Object.entries({
	'the tab is further behind than the list': ({patches}) => patches.shift(),
	'the list has a gap': ({patches}) => patches.splice(1, 1),
	'the list stops short': ({patches}) => patches.pop(),
	'the list starts from other rows': ({patches}) => Object.assign(patches[0].from, {digest: 'other'}),
	'a name has no hash': ({patches}) => Object.assign(patches[1], {body: 'patch-1.ndjson.gz'}),
	'the list holds a null': ({patches}) => patches.push(null),
	'there is no list': (manifest) => Object.assign(manifest, {patches: 7}),
	'the epoch is another': (manifest) => Object.assign(manifest, {epoch: 9}),
})) {
	test(`no patch is asked for if ${why}`, async () => {
		const {status, asked} = await comeBack(await storeAt(0), siteAt(3, {edit}));
		assert.deepEqual([status, asked], ['bootstrapped', ['state']]);
	});
}

test('a store that cannot take patches gets the snapshot, and so does replaceLocal', async () => {
	const plain = await storeAt(0, Object.assign(new MemoryStore(), {beginPatch: undefined}));
	assert.deepEqual((await comeBack(plain, siteAt(3))).asked, ['state']);
	await expectHour(plain, 3);
	assert.deepEqual((await comeBack(await storeAt(0), siteAt(3), {replaceLocal: true})).asked, ['state']);
});

test("a mirror's patches come before the snapshot, unless they lead to an older entry", async () => {
	const broken = {...siteAt(3), [SECOND]: undefined};
	const level = await comeBack(await storeAt(0), {...broken, ...siteAt(3, {folder: '/b'})});
	assert.equal(level.from, `/b/${nameOf(patchTo(3))}`);
	const behind = await comeBack(await storeAt(0), {...broken, ...siteAt(2, {folder: '/b'})});
	assert.equal(behind.from, '/a/state-3');
});

test('patches are fetched side by side, a dozen at a time', async () => {
	const store = await storeAt(0);
	const files = siteAt(30);
	let release;
	const released = new Promise((resolve) => {
		release = resolve;
	});
	let open = 0;
	for (const [location, bytes] of Object.entries(files).filter(([location]) => location.includes('/patch-'))) {
		files[location] = async () => {
			if (++open === 12) release();
			await released;
			return new Response(bytes);
		};
	}
	const starting = start(app(files, {store, follow: true}));
	let asked;
	starting.subscribe(({snapshot}) => {
		if (snapshot?.status === 'installing') asked ??= open;
	});
	await starting.done;
	assert.deepEqual([asked, open], [12, 30]);
	await expectHour(store, 30);
});

test('a start that is cancelled between two patches changes nothing', async () => {
	const store = await storeAt(0);
	const cancel = new AbortController();
	const apply = store.applyBlock.bind(store);
	store.applyBlock = (...part) => {
		apply(...part);
		if (part[0].number === 102) cancel.abort();
	};
	await assert.rejects(comeBack(store, siteAt(3), {signal: cancel.signal}), {name: 'AbortError'});
	await expectHour(store, 0);
});

test('a scan that has begun does not see a patch', async () => {
	const store = await storeAt(0);
	const scan = store.scan('pet');
	await scan.next();
	await comeBack(store, siteAt(2));
	assert.deepEqual((await scan.next()).value, {id: 'bob', age: 1});
	assert.ok((await scan.next()).done);
});

test('a look that finds nothing new is one request for each location', async () => {
	const options = app({...siteAt(3), ...siteAt(3, {folder: '/b'})}, {store: await storeAt(3), follow: true});
	await statusOf(options);
	assert.deepEqual(options.fetch.asked.sort(), [manifestIn('/a'), '/app.js', manifestIn('/b')]);
});

test('a subscriber learns which rows changed, also from another tab', async (t) => {
	const store = await storeAt(0, Object.assign(new MemoryStore(), {lockName: 'patches'}));
	const files = {'/app.js': BUNDLE, ...siteAt(0)};
	const watching = (options) => {
		const {getSnapshot, stop} = watch(app({}, {store, locations: '/a/publication.json', ...options}));
		t.after(stop);
		return getSnapshot;
	};
	const looking = watching({fetch: serving(files), every: 1});
	const resting = watching({fetch: serving({...files}), every: 1e6});
	const changesAt = async (getSnapshot, hour) => {
		for (const deadline = Date.now() + 30_000; getSnapshot().cut !== 100 + hour; await sleep(2)) {
			assert.ok(Date.now() < deadline);
		}
		return getSnapshot().changes?.rows.map(({id, deleted}) => `${deleted ? '-' : '+'}${id}`);
	};
	for (const [hour, want, edit] of [
		[0, undefined],
		[1, ['+ada', '-bob']],
		[3, undefined, ({patches}) => patches.pop()],
		[4, []],
	]) {
		Object.assign(files, siteAt(hour, {edit}));
		assert.deepEqual([await changesAt(looking, hour), await changesAt(resting, hour)], [want, want]);
	}
});
