import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setImmediate} from 'node:timers/promises';
import {MemoryStore} from '../reader/index.js';
import {lastKey, linesOf} from '../reader/pages.js';
import {rowFromText, rowToText} from '../reader/row-text.js';
import {Sorter} from '../reader/sorter.js';
import {ENTITIES, history, liveRows} from './mutations.js';
import {size} from './support.js';

class RunsInMemory {
	pages = new Map();
	reading = 0;
	mostReading = 0;
	writes = 0;
	failingWrite;

	async append(run, pages) {
		const write = ++this.writes;
		await setImmediate();
		if (write === this.failingWrite) throw new Error('quota');
		this.pages.set(run, [...(this.pages.get(run) ?? []), ...pages]);
	}

	async read(run, after) {
		this.mostReading = Math.max(this.mostReading, ++this.reading);
		await null;
		this.reading--;
		return this.pages.get(run).find((page) => lastKey(page) > after);
	}

	async remove(run) {
		this.pages.delete(run);
	}
}

for (const [count, ids, runBytes] of [
	[0, 10, 1000],
	[300, 10, 1],
	[3000, 300, 30_000],
	[5000, 100_000, 1_000_000],
	[3000, 1000, 1e9],
]) {
	test(`${count} mutations of ${ids} ids, in runs of ${runBytes} bytes, sort to the live rows`, async () => {
		for (const seed of size([5], [1, 2, 3, 4, 5])) {
			const mutations = history({seed, count, ids, padding: 1000});
			const runs = new RunsInMemory();
			const sorter = new Sorter(runs, {runBytes, writeBytes: 100_000, runsAtOnce: 3});
			for (let at = 0; at < count; at += seed) await sorter.add(mutations.slice(at, at + seed));
			const pages = runs.pages.get(await sorter.finish());

			const want = [...ENTITIES].sort().flatMap((entity) => liveRows(mutations, entity));
			assert.deepEqual(
				pages.flatMap((page) => linesOf(page)).map(({text}) => rowFromText(text).n),
				want.map(({n}) => n),
			);
			assert.ok(runs.mostReading <= 3, `${runs.mostReading} runs were read at once`);
			assert.ok(runs.pages.size <= 4, `${runs.pages.size} runs are left`);
		}
	});
}

test('whichever write fails, the sort fails with its error', async () => {
	const mutations = history({seed: 1, count: 300, ids: 300, padding: 1000});
	const sort = async (runs) => {
		const sorter = new Sorter(runs, {runBytes: 20_000, writeBytes: 20_000, runsAtOnce: 3});
		for (let at = 0; at < mutations.length; at += 10) {
			await sorter.add(mutations.slice(at, at + 10));
			await setImmediate();
		}
		await sorter.finish();
	};
	const sound = new RunsInMemory();
	await sort(sound);
	assert.ok(sound.writes > 5, `only ${sound.writes} writes`);
	for (let failingWrite = 1; failingWrite <= sound.writes; failingWrite++) {
		await assert.rejects(sort(Object.assign(new RunsInMemory(), {failingWrite})), /quota/);
	}
});

test('every value that a snapshot can hold comes back from its text', () => {
	const numbers = JSON.parse('[0, -0, 1e999, -1e999, 0.1, 9007199254740993]');
	const texts = ['', 'a\nb', '\ud800', '\ufeff😀'];
	const others = [
		null,
		true,
		0n,
		2n ** 256n - 1n,
		Uint8Array.of(),
		Uint8Array.of(0, 10, 255),
		['bigint', '1'],
		{a: []},
	];
	for (const value of [...numbers, ...texts, ...others]) {
		const text = String(Buffer.from(rowToText({value})));
		assert.deepEqual(rowFromText(text), {value});
		assert.ok(!text.includes('\n'));
	}
});

test('a scan of a MemoryStore gives its rows, from the state that it began in', async () => {
	const store = new MemoryStore();
	store.begin(ENTITIES.map((name) => ({name})));
	store.applyBlock({}, history({seed: 1, count: 100, ids: 100}));
	store.commit({});
	const want = await store.rows('pet');
	const scanned = [];
	for await (const row of store.scan('pet')) {
		scanned.push(row);
		store.commit({});
	}
	assert.ok(want.length > 1);
	assert.deepEqual(scanned, want);
	assert.equal((await store.scan('absent').next()).done, true);
});

test('a scan of a MemoryStore takes whole columns as a prefix', async () => {
	const store = new MemoryStore();
	const ids = [
		['a', '1'],
		['a', '12'],
		['ab', '1'],
	];
	store.begin([{name: 'pet'}]);
	store.applyBlock(
		{},
		ids.map((id) => ({entity: 'pet', id, row: id})),
	);
	store.commit({});
	for (const [prefix, want] of [
		[['a'], ids.slice(0, 2)],
		[['a', '1'], ids.slice(0, 1)],
		[[''], []],
	]) {
		const scanned = [];
		for await (const row of store.scan('pet', ...prefix)) scanned.push(row);
		assert.deepEqual(scanned, want);
	}
});
