import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';
import {MemoryStore, watch} from '../reader/index.js';
import {app, BUNDLE, manifested, manifestIn, petAt, petIn, serving, silent, statusOf} from './support.js';

const [GOOD, WRONG] = [petAt(100, 'good'), petAt(110, 'wrong')];

async function until(holds) {
	for (const deadline = Date.now() + 30_000; !holds(); await sleep(2)) assert.ok(Date.now() < deadline, `${holds}`);
}

/** Watches files that the test may change, and notes each view as its cut and its failure. */
function watching(t, served, more) {
	const files = {'/app.js': BUNDLE, ...served};
	const options = app({}, {fetch: serving(files), locations: '/a/publication.json', every: 1, ...more});
	const {subscribe, getSnapshot, stop} = watch(options);
	t.after(stop);
	const told = [];
	subscribe(({ready, cut, failure}) => told.push(`${ready ? cut : 'none'} ${failure?.reason ?? ''}`.trim()));
	const looks = () => options.fetch.asked.filter((location) => location === manifestIn('/a')).length;
	/** Changes the files, and waits until a whole look has begun and ended since. */
	const change = (changed) => {
		Object.assign(files, changed);
		const enough = looks() + 2;
		return until(() => looks() >= enough);
	};
	return {...options, getSnapshot, stop, told, looks, change};
}

test('it tells once for each change: a publication, a failure, a recovery and a rollback', async (t) => {
	const {told, change, store, getSnapshot, fetch} = watching(t, manifested('/a', GOOD));
	await change();
	const view = getSnapshot();
	await change();
	assert.equal(getSnapshot(), view);
	assert.equal(view.savedAt, '1970-01-01T00:00:01.000Z');
	assert.ok(Math.abs(view.age + 1000 - Date.now()) < 1000);

	await change(manifested('/a', WRONG, {second: 2}));
	await change({[manifestIn('/a')]: () => new Response('', {status: 500})});
	await change(manifested('/a', WRONG, {second: 2}));
	await change(manifested('/a', GOOD, {epoch: 50}));
	assert.deepEqual(told, ['none', '100', '110', '110 unreachable', '110', '100']);
	assert.equal(await petIn(store), 'good');
	assert.equal(fetch.asked.filter((location) => location === '/app.js').length, 1);
});

test('rows that are withdrawn and cannot be replaced are not ready', async (t) => {
	const {told, change} = watching(t, manifested('/a', WRONG));
	await change();
	await change({[manifestIn('/a')]: manifested('/a', GOOD, {epoch: 50})[manifestIn('/a')]});
	assert.deepEqual(told, ['none', '110', 'none unreachable']);
});

test('it outlasts a missing bundle and a failing store', async (t) => {
	const {told, change, store} = watching(t, {...manifested('/a', GOOD), '/app.js': undefined});
	store.commit = () => Promise.reject(new Error('quota'));
	await until(() => told.length > 1);
	await change({'/app.js': BUNDLE});
	delete store.commit;
	await change();
	assert.deepEqual(told, ['none', 'none unreachable', 'none store-failed', '100']);
});

test('rows from an earlier visit are ready before the host has answered', async (t) => {
	const store = new MemoryStore();
	await statusOf(app(manifested('/a', GOOD), {store}));
	const {told} = watching(t, {[manifestIn('/a')]: silent}, {store, timeout: 600_000});
	await until(() => told.at(-1) === '100');
});

test("another site's rows are never ready", async (t) => {
	const store = new MemoryStore();
	await statusOf(app(manifested('/b', WRONG), {store}));
	const {told, change} = watching(t, {}, {store});
	await change();
	await change(manifested('/a', GOOD));
	assert.deepEqual(told, ['none', 'none unreachable', '100']);
});

test('a location that is always slower than the head start is still followed', async (t) => {
	const files = {...manifested('/a', GOOD, {epoch: 50}), ...manifested('/b', WRONG)};
	const manifest = files[manifestIn('/a')];
	files[manifestIn('/a')] = () => sleep(300, new Response(manifest));
	const locations = ['/a/publication.json', '/b/publication.json'];
	const {told} = watching(t, files, {locations, timeout: 400, every: 600_000});
	await until(() => told.at(-1) === '100');
});

test('it rests while the tab is hidden, and ends at stop', async (t) => {
	globalThis.document = Object.assign(new EventTarget(), {visibilityState: 'hidden'});
	t.after(() => delete globalThis.document);
	const {told, looks, change, stop} = watching(t, manifested('/a', GOOD));
	await until(() => told.length > 1);
	await sleep(50);
	assert.equal(looks(), 1);

	document.visibilityState = 'visible';
	document.dispatchEvent(new Event('visibilitychange'));
	await change();
	stop();
	await sleep(20);
	const made = looks();
	await sleep(50);
	assert.deepEqual([looks(), told], [made, ['none', '100']]);
});

test("a mistake in the app's options is thrown at once", () => {
	for (const every of [0, -1, Number.NaN, '1m']) assert.throws(() => watch(app({}, {every})), /every is/);
});
