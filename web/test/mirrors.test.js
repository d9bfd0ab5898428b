import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';
import {app, petAt, publication, reasons, silent, statusOf} from './support.js';

const [OLD, NEW] = [petAt(100, 'old'), petAt(110, 'new')];

// A location has a quarter of the timeout to itself.
const timeout = 2000;
const SLOW = 700;

const late = (file) => async (init) => {
	await Promise.race([sleep(SLOW), silent(init)]);
	return new Response(file);
};

test("a slow location is overtaken, and its request ends with the app's signal", async () => {
	const cancel = new AbortController();
	let request;
	const hanging = (init) => {
		request = init.signal;
		return silent(init);
	};
	const status = await statusOf(
		app({'/a/publication.json': hanging, ...publication('/b', NEW)}, {timeout, signal: cancel.signal}),
	);
	assert.deepEqual([status.publication.from, reasons(status.publication)], ['/b/publication.json', ['unreachable']]);
	cancel.abort();
	assert.equal(request.reason.name, 'AbortError');
});

test('an index with no entry does not overtake a slow one', async () => {
	const files = publication('/a', NEW);
	files['/a/publication.json'] = late(files['/a/publication.json']);
	files['/b/publication.json'] = '{"format":1,"snapshots":{}}';
	const options = app(files, {timeout});
	const {snapshot} = await statusOf(options);
	assert.ok(options.fetch.asked.includes('/b/publication.json'));
	assert.equal(snapshot.from, '/a/state.gz');
});

test('an overtaken location still stands in for a missing body', async () => {
	const files = {...publication('/a', NEW), ...publication('/b', OLD), '/b/state.gz': undefined};
	files['/a/publication.json'] = late(files['/a/publication.json']);
	const {snapshot} = await statusOf(app(files, {timeout}));
	assert.deepEqual([snapshot.from, reasons(snapshot)], ['/a/state.gz', ['unreachable']]);
});

test("a body that is slow to begin is left for the next mirror's", async () => {
	const files = {...publication('/a', NEW), '/a/state.gz': silent, ...publication('/b', OLD)};
	const {snapshot} = await statusOf(app(files, {timeout}));
	assert.deepEqual([snapshot.from, snapshot.attempts[0].message], ['/b/state.gz', 'no answer for 500 ms']);
});

test('a body that is slow to begin gets its whole timeout if no other mirror has one', async () => {
	const files = publication('/a', NEW);
	files['/a/state.gz'] = late(files['/a/state.gz']);
	const {snapshot} = await statusOf(app(files, {timeout}));
	assert.deepEqual([snapshot.status, snapshot.from], ['bootstrapped', '/a/state.gz']);
});

test('cancelling ends the wait for an index', async () => {
	const cancel = new AbortController();
	const hanging = (init) => {
		setImmediate(() => cancel.abort(new Error('enough')));
		return silent(init);
	};
	await assert.rejects(statusOf(app({'/a/publication.json': hanging}, {signal: cancel.signal})), /enough/);
});
