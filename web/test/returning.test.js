import assert from 'node:assert/strict';
import {test} from 'node:test';
import {isWithdrawn, MemoryStore, start} from '../reader/index.js';
import {
	app,
	BUNDLE,
	GENERATION,
	petAt,
	petIn,
	publication,
	reasons,
	STREAM,
	serving,
	sha256,
	silent,
	statusOf,
	withdrawing,
} from './support.js';

const [GOOD, WRONG, LATER] = [petAt(100, 'good'), petAt(110, 'wrong'), petAt(130, 'later')];
const WITHDRAWN = withdrawing('/a', GENERATION, [105, 120], [WRONG]);

async function storeWith(document, folder = '/a') {
	const options = app(publication(folder, document));
	assert.equal((await statusOf(options)).snapshot.status, 'bootstrapped');
	return options.store;
}

for (const [published, follow, snapshot, pet] of [
	[LATER, false, {status: 'kept-local', at: 100, behind: 20}, 'wrong'],
	[WRONG, false, {status: 'kept-local', at: 100, behind: 0}, 'wrong'],
	[WRONG, true, {status: 'kept-local', at: 100, behind: 0}, 'wrong'],
	[GOOD, true, {status: 'kept-local', at: 100, behind: 0}, 'wrong'],
	[LATER, true, {status: 'bootstrapped', at: 100, from: '/a/state.gz', attempts: []}, 'later'],
	[petAt(110, 'again'), true, {status: 'bootstrapped', at: 100, from: '/a/state.gz', attempts: []}, 'again'],
]) {
	test(`with follow ${follow}, a return ends ${JSON.stringify(snapshot)} with ${pet}`, async () => {
		const store = await storeWith(WRONG);
		const status = await statusOf(app(publication('/a', published), {store, follow}));
		assert.deepEqual([status.snapshot, await petIn(store)], [snapshot, pet]);
		assert.deepEqual(status.local, {status: 'usable', at: 100, checked: true});
	});
}

test("follow keeps the local state if the newer body is missing, and takes no mirror's older one", async () => {
	const store = await storeWith(WRONG);
	const files = {...publication('/a', LATER), '/a/state.gz': undefined, ...publication('/b', GOOD)};
	const {snapshot} = await statusOf(app(files, {store, follow: true}));
	assert.deepEqual([snapshot.status, snapshot.behind, reasons(snapshot)], ['kept-local', 20, ['unreachable']]);
});

test('a withdrawn snapshot is replaced by the entry, and the status says why', async () => {
	const store = await storeWith(WRONG);
	const {snapshot, local} = await statusOf(app({...publication('/a', GOOD), ...WITHDRAWN}, {store}));
	assert.deepEqual([snapshot.status, snapshot.replaced.reason, local.status], ['bootstrapped', 'withdrawn', 'usable']);
	assert.match(snapshot.replaced.message, new RegExp(sha256(WRONG)));
	assert.equal(await petIn(store), 'good');
});

for (const [name, document, asksList] of [
	['below the range', GOOD, false],
	['above the range', LATER, false],
	['in the range, but not on the list', petAt(110, 'corrected'), true],
]) {
	test(`a snapshot ${name} is kept`, async () => {
		const options = app({...publication('/a', LATER), ...WITHDRAWN}, {store: await storeWith(document)});
		assert.equal((await statusOf(options)).snapshot.status, 'kept-local');
		assert.equal(options.fetch.asked.includes('/a/efgit-withdrawn.json'), asksList);
	});
}

test('a withdrawn state that cannot be replaced is flagged, also on the next visit, offline', async () => {
	const store = await storeWith(WRONG);
	const stale = {...publication('/a', WRONG), ...WITHDRAWN};
	const ledgerDown = {...stale, '/a/efgit.json': () => new Response('', {status: 500})};
	for (const [files, reason] of [
		[stale, 'withdrawn'],
		[{}, 'unreachable'],
		[ledgerDown, 'withdrawn'],
	]) {
		const {local, snapshot} = await statusOf(app(files, {store}));
		assert.deepEqual([local.status, snapshot.status, snapshot.reason], ['withdrawn', 'not-bootstrapped', reason]);
	}
	const reinstated = await statusOf(app(publication('/a', WRONG), {store}));
	assert.equal(reinstated.local.status, 'usable');
});

test('a mirror that is behind does not bring the withdrawn snapshot back, even on a first visit', async () => {
	const files = {...publication('/a', GOOD), '/a/state.gz': undefined, ...WITHDRAWN, ...publication('/b', WRONG)};
	const {snapshot} = await statusOf(app(files));
	assert.deepEqual(reasons(snapshot), ['unreachable', 'withdrawn']);
});

test("a ledger's withdrawal holds against a stale mirror, whichever is first, and when that ledger is down", async () => {
	const stale = publication('/b', WRONG);
	const files = {...publication('/a', GOOD), ...WITHDRAWN, ...stale};
	const options = {store: new MemoryStore(), follow: true};
	for (const [served, locations] of [
		[files, ['/b/publication.json', '/a/publication.json']],
		[stale, ['/a/publication.json', '/b/publication.json']],
	]) {
		await statusOf(app(served, {...options, locations}));
		assert.equal(await petIn(options.store), 'good');
	}
});

test('a snapshot that only its own mirror had is withdrawn by that mirror', async () => {
	const store = await storeWith(WRONG, '/b');
	await statusOf(app({...publication('/a', GOOD), ...withdrawing('/b', GENERATION, [110, 110], [WRONG])}, {store}));
	assert.equal(await petIn(store), 'good');
});

test("a preview goes by production's ledger", async () => {
	const folder = 'https://site.test/states/previews/pr-7';
	const locations = `${folder}/publication.json`;
	const preview = {...publication(folder, WRONG), [`${folder}/efgit.json`]: '{"layout":1,"preview":{"name":"pr-7"}}'};
	const {store} = app();
	assert.equal((await statusOf(app(preview, {locations, store}))).snapshot.status, 'bootstrapped');

	const files = {...preview, ...withdrawing('https://site.test/states', GENERATION, [110, 110], [WRONG])};
	assert.equal((await statusOf(app(files, {locations, store}))).local.status, 'withdrawn');
	assert.equal((await statusOf(app(files, {locations}))).snapshot.reason, 'withdrawn');
});

const failing = (status) => () => new Response('', {status});

for (const [name, files, reason] of [
	['no ledger', {'/a/efgit.json': undefined}],
	['403 for the ledger', {'/a/efgit.json': failing(403)}],
	["an app's page for the ledger", {'/a/efgit.json': '\n<!doctype html>'}],
	['a ledger of layout 1, with a byte order mark', {'/a/efgit.json': '\ufeff{"layout":1,"bytes":5}\r\n'}],
	['500 for the ledger', {'/a/efgit.json': failing(500)}, 'unreachable'],
	['no connection for the ledger', {'/a/efgit.json': () => Promise.reject(new TypeError('failed'))}, 'unreachable'],
	['a silent ledger', {'/a/efgit.json': silent}, 'unreachable'],
	['half a ledger', {'/a/efgit.json': '{"layout":2,"with'}, 'unreadable-format'],
	['a ledger of another shape', {'/a/efgit.json': '{"layout":3,"withdrawals":{"x":[1,2]}}'}, 'unreadable-format'],
	['no list', {'/a/efgit-withdrawn.json': undefined}, 'unreachable'],
	['a list of another shape', {'/a/efgit-withdrawn.json': '{}'}, 'unreadable-format'],
]) {
	test(`with ${name}, the state is kept and ${reason ? 'not checked' : 'checked'}`, async () => {
		const options = {store: await storeWith(WRONG), timeout: 200};
		const {local, snapshot} = await statusOf(app({...publication('/a', GOOD), ...WITHDRAWN, ...files}, options));
		assert.deepEqual([snapshot.status, local.checked, local.reason], ['kept-local', !reason, reason]);
	});
}

test('isWithdrawn goes by what is known of a body, and says yes when in doubt', async () => {
	const fetch = serving(WITHDRAWN);
	const ask = (known) =>
		isWithdrawn('/a/publication.json', {stream: STREAM, processor: sha256(BUNDLE), ...known}, {fetch});
	const takenAt = (number) => ({takenAt: {number}});
	for (const [known, withdrawn] of [
		[{contentHash: sha256(WRONG), cut: 110}, true],
		[{contentHash: sha256(WRONG), ...takenAt(100)}, true],
		[{contentHash: sha256(GOOD), ...takenAt(100)}, false],
		[{cut: 105}, true],
		[{cut: 120}, true],
		[{cut: 104}, false],
		[{cursor: {value: '{"lastToBlock":121}'}, ...takenAt(100)}, false],
		[{cursor: {value: 'not JSON'}, ...takenAt(100)}, true],
		[takenAt(121), false],
		[{}, true],
		[{processor: sha256('another')}, false],
	]) {
		assert.equal(await ask(known), withdrawn, JSON.stringify(known));
	}
	const down = {fetch: serving({'/a/efgit.json': failing(500)})};
	await assert.rejects(isWithdrawn('/a/publication.json', {stream: STREAM}, down), {reason: 'unreachable'});
});

test("the ledger's newest withdrawn snapshot needs no list", async () => {
	const newest = {contentHash: sha256(WRONG), cut: 110};
	const ledger = JSON.stringify({layout: 2, withdrawals: {[GENERATION]: {fromCut: 110, toCut: 110, count: 1, newest}}});
	const installed = await (await storeWith(WRONG)).installed();
	assert.equal(
		await isWithdrawn(['/b/publication.json', '/a/publication.json'], installed, {
			fetch: serving({'/a/efgit.json': ledger}),
		}),
		true,
	);
});

test('without its bundle, an app cannot confirm that the state is its own', async () => {
	const {local} = await statusOf(app({'/app.js': undefined}, {store: await storeWith(GOOD)}));
	assert.deepEqual(local, {status: 'unconfirmed'});
});

test('two starts on one store take turns, and one that waits can be cancelled', async () => {
	const store = new MemoryStore();
	const cancel = new AbortController();
	const [first, second, third] = [{}, {}, {signal: cancel.signal}].map((options) => {
		return start(app(publication('/a', GOOD), {store, ...options}));
	});
	third.subscribe(({waiting}) => waiting && cancel.abort());
	await assert.rejects(third.done, {name: 'AbortError'});
	const outcomes = (await Promise.all([first.done, second.done])).map(({status}) => status.snapshot.status);
	assert.deepEqual([outcomes, await petIn(store)], [['bootstrapped', 'kept-local'], 'good']);
});
