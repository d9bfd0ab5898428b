import assert from 'node:assert/strict';
import {readdirSync} from 'node:fs';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';
import {declarationsOf} from '../reader/declaration.js';
import {installSnapshot, MemoryStore} from '../reader/index.js';
import {block, ndjson, serving, sha256, size, VECTORS, vector, vectorBytes} from './support.js';

/** A store that writes out again what it is given, so that any loss shows as a difference of bytes. */
class Rewriter {
	lines = [];

	begin(declarations) {
		this.lines.push(...declarations.map(({name, ...rest}) => ({declare: name, ...rest})));
	}

	applyBlock(block, mutations) {
		if (block.number !== this.number) {
			this.lines.push({block});
			[this.number, this.entity] = [block.number, undefined];
		}
		for (const {entity, id, row} of mutations) {
			if (entity !== this.entity) this.lines.push({entity});
			this.entity = entity;
			this.lines.push(row ? Object.values(row).map(encoded) : {delete: id});
		}
	}

	commit() {}
}

function encoded(value) {
	if (typeof value === 'bigint') return `0x${value.toString(16).padStart(64, '0')}`;
	return value instanceof Uint8Array ? `0x${Buffer.from(value).toString('hex')}` : value;
}

for (const folder of readdirSync(new URL('snapshot', VECTORS))) {
	const {processor, finality, runs} = vector(`snapshot/${folder}/case.json`);
	const declarations = declarationsOf(vector(`snapshot/${folder}/declarations.json`));
	const entry = {stream: 's', processor};

	for (const run of runs.filter(({file}) => file)) {
		const document = vectorBytes(`snapshot/${folder}/${run.file}`);
		const install = (store, fetch) =>
			installSnapshot({location: 'body', entry: {...entry, ...run}, declarations, finality, store, fetch});

		test(`snapshot: ${folder}, history ${run.history}`, async () => {
			// Small pieces are slow, so the quick suite cuts one document of each folder into them.
			const scale = run === runs[0] ? 1 : size(31, 1);
			for (const fetch of [serving({body: gzipSync(document)}, scale), serving({body: document}, 3 * scale)]) {
				const store = new Rewriter();
				const {takenAt, floor, cursor} = await install(store, fetch);
				assert.deepEqual(
					[takenAt.number, floor, JSON.parse(cursor.value).lastToBlock],
					[run.takenAt, run.floor, run.cut],
				);
				assert.equal(ndjson(store.lines), String(document).slice(String(document).indexOf('\n') + 1));
			}
		});

		const flat = runs.find(({history, file}) => history === 'none' && file && file !== run.file);
		if (!flat) continue;
		test(`snapshot: ${folder}, history ${run.history}, ends in the state without history`, async () => {
			const [replayed, direct] = [new MemoryStore(), new MemoryStore()];
			await install(replayed, serving({body: document}));
			const fetch = serving({body: vectorBytes(`snapshot/${folder}/${flat.file}`)});
			await installSnapshot({location: 'body', entry: {...entry, ...flat}, store: direct, fetch});
			for (const {name} of declarations) {
				assert.deepEqual(new Set(await replayed.rows(name)), new Set(await direct.rows(name)));
			}
		});
	}
}

const head = {format: 2, processor: 'p', takenAt: block(2).block, floor: 1};
const U256 = {storage: 'blob', type: 'u256'};
const MOOD = {storage: 'text', enum: ['glad', 'sad']};
const declared = (fields) => ({declare: 'pet', id: ['id'], fields: Object.entries(fields)});
const pet = declared({chip: 'blob', price: U256, mood: MOOD});
const section = {entity: 'pet'};
const inLastBlock = (...lines) => [head, pet, block(1), block(2), ...lines];

function install(body, {store = new MemoryStore(), ...options} = {}) {
	const entry = {stream: 's', processor: 'p', contentHash: sha256(body)};
	return installSnapshot({location: 'body', entry, store, fetch: serving({body}), ...options});
}

for (const [fault, lines] of [
	[/ends before its first block/, []],
	[/not the head/, [{...head, format: 1}]],
	[/not the head/, [null]],
	[/ends before its first block/, [head, pet]],
	[/no known kind/, [head, {}]],
	[/neither an object nor a row/, [head, 5]],
	[/no valid name/, [head, {...pet, declare: '__proto__'}]],
	[/no valid id/, [head, {...pet, id: []}]],
	[/field that is not valid/, [head, declared({price: {storage: 'blob', type: 'u128'}})]],
	[/two columns of one name/, [head, declared({ID: 'text'})]],
	[/no valid parent/, [head, {...pet, parent: null}]],
	[/declared twice/, [head, pet, pet]],
	[/declared after the first block/, [head, block(1), pet]],
	[/no valid number/, [head, block(1.5)]],
	[/first block is 2/, [head, block(2)]],
	[/block 1 follows 1/, [head, block(1), block(1)]],
	[/no hash of its own/, [head, block(1), {block: {number: 2, hash: '0x1'}}]],
	[/ends at block 1/, [head, block(1)]],
	[/section precedes/, [head, pet, section]],
	[/cat is not declared/, inLastBlock({entity: 'cat'})],
	[/row precedes/, [head, pet, block(1), section, block(2), ['a', null, null, null]]],
	[/floor block has a delete/, [head, pet, block(1), section, {delete: ['a']}]],
	[/4 columns, and the row 1/, inLastBlock(section, ['a'])],
	[/not an id of pet/, inLastBlock(section, {delete: ['a', 'b']})],
	[/chip is not bytes/, inLastBlock(section, ['a', '0x1', null, null])],
	[/price is not 32 bytes/, inLastBlock(section, ['a', null, '0x01', null])],
	[/outside its enum/, inLastBlock(section, ['a', null, null, 'cross'])],
	[/holds a NUL/, inLastBlock(section, ['a\0', null, null, null])],
]) {
	test(`a snapshot is refused, and nothing kept: ${fault.source}`, async () => {
		const store = new MemoryStore();
		await assert.rejects(install(ndjson(lines), {store}), {reason: 'unreadable-format', message: fault});
		assert.equal(await store.installed(), undefined);
	});
}

test('blank lines, CRLF, a byte order mark and a missing last newline change nothing', async () => {
	const store = new MemoryStore();
	const clean = ndjson(inLastBlock(section, ['a', '0xAb', `0x${'f'.repeat(64)}`, 'sad']));
	await install(`\ufeff${clean.replaceAll('\n', '\r\n\r\n').trimEnd()}`, {store});
	const row = {id: 'a', chip: Uint8Array.of(0xab), price: 2n ** 256n - 1n, mood: 'sad'};
	assert.deepEqual(await store.get('pet', 'a'), row);
});

test("declarations must be the app's, but for the order of fields", async () => {
	const installAs = (fields) =>
		install(ndjson(inLastBlock()), {declarations: declarationsOf([{name: 'pet', id: 'id', fields}])});
	await installAs({mood: MOOD, price: {type: 'u256', storage: 'blob'}, chip: 'blob'});
	const reordered = {...MOOD, enum: ['sad', 'glad']};
	await assert.rejects(installAs({chip: 'blob', price: U256, mood: reordered}), {reason: 'declaration-mismatch'});
	await assert.rejects(installAs({chip: 'blob', price: U256}), {reason: 'declaration-mismatch'});
});

test('input past a limit is refused', async () => {
	const blank = gzipSync(ndjson([head]) + '\n'.repeat(1e6));
	await assert.rejects(install(blank, {limits: {snapshot: 1e5}}), {reason: 'too-large', message: /limits.snapshot/});
	const endless = gzipSync('x'.repeat(1e6));
	await assert.rejects(install(endless, {limits: {line: 1e5}}), {reason: 'too-large', message: /limits.line/});
});
