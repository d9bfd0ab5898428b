import assert from 'node:assert/strict';
import {test} from 'node:test';
import {MemoryStore, start} from '../reader/index.js';
import {visitAtRandom} from './model.js';
import {app, manifested, manifestIn, petAt, petIn, publication, reasons, silent, size, statusOf} from './support.js';

const [GOOD, WRONG, LATER] = [petAt(100, 'good'), petAt(110, 'wrong'), petAt(130, 'later')];
const rolledBack = (folder) => manifested(folder, GOOD, {epoch: 50});
const stale = (folder) => manifested(folder, WRONG, {second: 40});

/** Returns a function that visits some files, each time with the same store. */
function tab(options) {
	const store = new MemoryStore();
	return async (files, more) => {
		const visiting = app(files, {store, ...options, ...more});
		return {...(await statusOf(visiting)), pet: await petIn(store), asked: visiting.fetch.asked};
	};
}

test('a look that finds nothing new is one request for each location', async () => {
	const visit = tab({follow: true});
	const files = {...rolledBack('/a'), ...rolledBack('/b')};
	await visit(files);
	const {asked, local, publication} = await visit(files);
	assert.deepEqual(asked, ['/app.js', manifestIn('/a'), manifestIn('/b')]);
	assert.deepEqual([local.checked, publication.epoch], [true, 50]);
});

test('with only a stale mirror, good rows are kept, and not called checked', async () => {
	const visit = tab({follow: true});
	await visit({...rolledBack('/a'), ...stale('/b')});
	const {pet, local, publication} = await visit(stale('/b'));
	assert.deepEqual([pet, local.status, local.checked], ['good', 'usable', false]);
	assert.deepEqual(reasons(publication), ['unreachable', 'withdrawn']);
});

test('a rollback to the rows that a tab holds downloads nothing, and they stay good', async () => {
	const visit = tab();
	await visit(manifested('/a', GOOD));
	for (const files of [rolledBack('/a'), manifested('/a', LATER, {epoch: 50, second: 60}), {}]) {
		const {snapshot, local} = await visit(files);
		assert.deepEqual([snapshot.status, local.status], ['kept-local', 'usable']);
	}
});

test('not even replaceLocal goes back within an epoch', async () => {
	const visit = tab();
	await visit(manifested('/a', LATER, {second: 9}));
	const {pet, snapshot} = await visit(manifested('/b', GOOD), {replaceLocal: true});
	assert.deepEqual([pet, snapshot.status], ['later', 'kept-local']);
});

test('a withdrawn entry that was saved in the very second of the rollback is no fresh start', async () => {
	const visit = tab({locations: '/a/publication.json', follow: true});
	await visit(rolledBack('/a'));
	assert.equal((await visit(manifested('/a', WRONG, {second: 50.9}))).pet, 'good');
	assert.equal((await visit(manifested('/a', WRONG, {second: 51}))).pet, 'wrong');
});

test('a directory with no manifests that goes back to a lower cut has started afresh', async () => {
	const saved = (document, savedAt) => {
		const files = publication('/a', document);
		files['/a/publication.json'] = files['/a/publication.json'].replace('"body"', `"savedAt":"${savedAt}","body"`);
		return files;
	};
	const visit = tab({locations: '/a/publication.json'});
	await visit(saved(LATER, '2026-01-02'));
	assert.equal((await visit(saved(GOOD, '2026-01-01'))).pet, 'later');
	assert.equal((await visit(saved(GOOD, '2026-01-03'))).pet, 'good');
});

test("another site's rows give way, whatever their epoch and cut", async () => {
	const visit = tab();
	await visit(manifested('/a', LATER, {epoch: 50}), {locations: '/a/publication.json'});
	assert.equal((await visit(manifested('/b', GOOD), {locations: '/b/publication.json'})).pet, 'good');
});

test('a location that hangs delays a tab with good rows by the head start, and no more', async (t) => {
	const cancel = new AbortController();
	t.after(() => cancel.abort());
	const visit = tab({follow: true, signal: cancel.signal, timeout: 600_000});
	await visit(rolledBack('/a'));
	const {pet, publication} = await visit({[manifestIn('/a')]: silent, ...stale('/b')});
	assert.deepEqual([pet, publication.attempts[0].message], ['good', 'it had not answered when another did']);
});

test('a withdrawal that only a slow location knows of still counts', async () => {
	let answer;
	const answered = new Promise((resolve) => {
		answer = () => resolve(new Response(rolledBack('/a')[manifestIn('/a')]));
	});
	const options = app({[manifestIn('/a')]: () => answered, ...stale('/b')}, {timeout: 400});
	const starting = start(options);
	await starting.done;
	answer();
	await new Promise((resolve) => starting.subscribe(({local}) => local.status === 'withdrawn' && resolve()));
	const {snapshot} = await statusOf(app(stale('/b'), {store: options.store}));
	assert.deepEqual([snapshot.status, snapshot.reason], ['not-bootstrapped', 'withdrawn']);
});

test("a store of the app's own, with no notes, is not led back after a reload", async () => {
	const kept = new MemoryStore();
	const methods = ['installed', 'begin', 'applyBlock', 'commit', 'abort', 'markWithdrawn'];
	const reloaded = () => Object.fromEntries(methods.map((name) => [name, kept[name].bind(kept)]));
	const visit = (files) => statusOf(app(files, {store: reloaded(), follow: true}));
	await visit(stale('/b'));
	await visit({[manifestIn('/a')]: rolledBack('/a')[manifestIn('/a')]});
	assert.equal((await visit(stale('/b'))).local.status, 'withdrawn');
	await visit(rolledBack('/a'));
	await visit(stale('/b'));
	assert.equal(await petIn(kept), 'good');
});

test('a tab never returns to a withdrawn state, and ends on the right one', async () => {
	const {source} = app();
	for (let seed = 1; seed <= size(6, 24); seed++) await visitAtRandom({seed, steps: 60, source});
});
