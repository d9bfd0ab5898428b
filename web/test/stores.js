// Checks of IndexedDBStore, for a browser. Each throws if the store is wrong.

import {IndexedDBStore} from '../reader/index.js';
import {ENTITIES, history, liveRows} from './mutations.js';

// The large one fills three runs. The small one is more than the upgrade copies at once.
const STATES = {
	large: () => history({seed: 1, count: 12_000, ids: 9000, padding: 1100}),
	small: () => history({seed: 2, count: 4000, ids: 100_000}),
};

const typed = (_, value) =>
	typeof value === 'bigint' || value instanceof Uint8Array ? `${typeof value} ${value}` : value;

function expect(what, got, want) {
	const [gotText, wantText] = [got, want].map((value) => String(JSON.stringify(value, typed)));
	if (gotText !== wantText) throw new Error(`${what}: got ${gotText.slice(0, 300)}, want ${wantText.slice(0, 300)}`);
}

async function open(v1) {
	const reader = v1 ? await import('/v1/web/reader/index.js') : {IndexedDBStore};
	return reader.IndexedDBStore.open('app');
}

async function stage(store, name) {
	const mutations = STATES[name]();
	await store.begin([]);
	for (let at = 0; at < mutations.length; at += 50) await store.applyBlock({}, mutations.slice(at, at + 50));
}

async function install(store, name) {
	await stage(store, name);
	await store.commit({contentHash: name});
}

async function collect(rows) {
	const all = [];
	for await (const row of rows) all.push(row);
	return all;
}

async function expectState(store, name, mutations = STATES[name]()) {
	expect('installed', await store.installed(), {contentHash: name});
	for (const entity of [...ENTITIES, 'absent']) {
		const want = liveRows(mutations, entity);
		expect(`rows of ${entity}`, await store.rows(entity), want);
		if (store.scan) expect(`scan of ${entity}`, await collect(store.scan(entity)), want);

		for (const prefix of store.select ? [['a'], [''], ['1'], want.at(-1)?.id ?? []] : []) {
			const matching = want.filter(({id}) => prefix.every((part, i) => id[i] === part));
			expect(`scan of ${entity} ${prefix}`, await collect(store.scan(entity, ...prefix)), matching);
		}

		const byId = new Map(want.map((row) => [JSON.stringify(row.id), row]));
		const edges = [want.at(0), want.at(-1)].filter(Boolean);
		for (const {id} of [...mutations.slice(0, 10), ...mutations.slice(-10), ...edges]) {
			expect(`${entity} ${id}`, await store.get(entity, ...id), byId.get(JSON.stringify(id)));
		}
	}
}

/** Counts the runs that the database has pages of. */
async function runsStored() {
	const result = (request) =>
		new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
	const database = await result(indexedDB.open('app'));
	const keys = await result(database.transaction('pages').objectStore('pages').getAllKeys());
	database.close();
	return new Set(keys.map(([writer, run]) => `${writer} ${run}`)).size;
}

/** Keeps the transaction of the first write of the state from ever committing, and resolves once that is made. */
function holdTheStateWrite() {
	const {put} = IDBObjectStore.prototype;
	return new Promise((resolve) => {
		IDBObjectStore.prototype.put = function (...values) {
			const busy = () => this.count().addEventListener('success', busy);
			if (this.name === 'state') {
				busy();
				this.count().addEventListener('success', () => resolve());
			}
			return put.apply(this, values);
		};
	});
}

export async function holds({name, v1}) {
	const store = await open(v1);
	await expectState(store, name);
	store.close();
}

export async function replacesAState() {
	const store = await open();
	await install(store, 'small');
	await stage(store, 'large');
	expect('runs while staged', (await runsStored()) > 2, true);
	await expectState(store, 'small');
	await store.abort();
	expect('runs after an abort', await runsStored(), 1);
	await expectState(store, 'small');

	await install(store, 'large');
	expect('runs after a commit', await runsStored(), 1);
	await expectState(store, 'large');

	const scan = store.scan('pet');
	await scan.next();
	await install(store, 'small');
	const failure = await collect(scan).catch((error) => error.message);
	expect('a scan across a commit', failure, 'the state was replaced during a scan of pet');
}

export async function takesPatches() {
	const store = await open();
	const applied = history({seed: 4, count: 2000, ids: 2000, padding: 6000});
	await store.begin([]);
	await store.applyBlock({}, applied);
	await store.commit({contentHash: '0'});
	const stagePatch = async (held, mutations) => {
		expect('the patch fits', await store.beginPatch({contentHash: held}), true);
		await store.applyBlock({}, mutations);
	};

	expect('a patch of another state fits', await store.beginPatch({contentHash: 'other'}), false);
	await stagePatch('0', history({seed: 5, count: 50, ids: 2000}));
	await store.abort();
	await expectState(store, '0', applied);

	// The second overlay has several pages, and the last patch but one is too much for it.
	const runs = [];
	for (const [i, [count, padding]] of [
		[100, 0],
		[60, 2000],
		[0, 0],
		[100, 3000],
		[1, 0],
	].entries()) {
		const mutations = history({seed: 10 + i, count, ids: 2000, padding});
		await stagePatch(String(i), mutations);
		await store.commit({contentHash: String(i + 1)});
		applied.push(...mutations);
		await expectState(store, String(i + 1), applied);
		runs.push(await runsStored());
	}
	expect('runs after each patch', runs, [2, 2, 2, 1, 2]);
	await install(store, 'small');
	expect('runs after an install', await runsStored(), 1);
}

export async function keepsTwoWritersApart() {
	const [first, second] = [await open(), await open()];
	await stage(first, 'small');
	await stage(second, 'large');
	const failure = await first.commit({}).catch((error) => error.message);
	expect('the first commit', failure, 'another tab has begun to install into this store');
	await first.abort();
	await second.commit({contentHash: 'large'});
	await expectState(first, 'large');
}

/** Installs the small state that many times, which decides the side that it is on, and begins one more install. */
export async function fill({v1, times = 1}) {
	const store = await open(v1);
	for (let i = 0; i < times; i++) await install(store, 'small');
	await store.begin([]);
	await store.applyBlock({}, history({seed: 3, count: 1000, ids: 1000}));
}

export async function stopWhileStaging() {
	await stage(await open(), 'large');
}

export async function stopWhileCommitting() {
	const store = await open();
	await stage(store, 'large');
	const held = holdTheStateWrite();
	store.commit({contentHash: 'large'});
	await held;
}

export async function stopWhileUpgrading() {
	const held = holdTheStateWrite();
	open();
	await held;
}

export async function installsAgain() {
	const store = await open();
	await install(store, 'small');
	expect('runs', await runsStored(), 1);
}

export async function dropsWhatIsLongUnused() {
	const {now} = Date;
	const select = async (store, name, days) => {
		Date.now = () => now() + days * 24 * 60 * 60 * 1000;
		await store.select({scope: name, stream: name, processor: name, locations: [`/previews/${name}/publication.json`]});
		Date.now = now;
	};
	const [older, newer] = [await open(), await open()];
	await select(older, 'older', 0);
	await stage(older, 'small');
	await select(newer, 'newer', 0);
	await install(newer, 'small');
	await older.commit({contentHash: 'small'});

	await select(newer, 'newer', 27);
	await expectState(older, 'small');
	await select(newer, 'newer', 29);
	expect('what was unused', await older.installed(), undefined);
	expect('runs', await runsStored(), 1);
	await expectState(newer, 'small');
}
