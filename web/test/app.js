// A small app for the tests in a browser. It runs in a page, or as a worker.

let store;
let latest;
let running;

/**
 * Starts from a publication, and returns the last status with all that the store then holds.
 * With `v1` or `v2` it uses the reader that wrote that version of the database.
 */
export async function run({v1, v2, database = 'app', ...options}) {
	if (!v1) actOld();
	if (!options.timeout) bePatient();
	const folder = (v1 && '/v1/web') || (v2 && '/v2/web') || '..';
	const {IndexedDBStore, start} = await import(`${folder}/reader/index.js`);
	store = await IndexedDBStore.open(database);
	const starting = start({...options, store});
	starting.subscribe((status) => {
		latest = status;
	});
	const {status} = await starting.done;
	const held = await holdings(status);
	store.close();
	return held;
}

/** Removes what the oldest browsers that the manual names do not have. */
function actOld() {
	delete AbortSignal.any;
	delete URL.canParse;
	delete Array.prototype.toSorted;
}

const {setTimeout: setRealTimeout} = globalThis;

/** Stretches the head start, so that a loaded machine does not leave a sound location behind. */
export function bePatient() {
	globalThis.setTimeout = (work, delay) => setRealTimeout(work, delay > 100 && delay <= 2000 ? 30_000 : delay);
}

async function holdings(status) {
	const rows = {};
	for (const name of ['player', 'plot', 'crop']) {
		rows[name] = (await store.rows(name)).map((row) => Object.values(row).map(String).join(' '));
	}
	const events = (await store.segments(status.stream)).flatMap((segment) => segment.events).length;
	return {...status, rows, events, installed: await store.installed()};
}

/** Begins a run, and returns as soon as it has reached the point that `until` names. */
export async function begin({until, ...options}) {
	const asked = [];
	const noting = (location, init) => {
		asked.push(location);
		return fetch(location, init);
	};
	const reached = {
		usable: () => latest?.local?.status === 'usable',
		downloading: () => asked.some((location) => location.includes('/state-')),
		waiting: () => latest?.waiting,
	}[until];
	running = run({...options, fetch: noting});
	while (!reached()) {
		if (latest && latest.phase !== 'starting') throw new Error(`it was never ${until}: ${JSON.stringify(latest)}`);
		await new Promise((resolve) => setTimeout(resolve, 10));
	}
	return holdings(latest);
}

export function finish() {
	return running;
}

export function runInWorker(options) {
	const worker = new Worker(import.meta.url, {type: 'module'});
	worker.postMessage(options);
	return new Promise((resolve, reject) => {
		worker.onmessage = ({data}) => (data.failure ? reject(new Error(data.failure)) : resolve(data));
		worker.onerror = ({message}) => reject(new Error(message));
	});
}

if (!globalThis.document) {
	globalThis.onmessage = async ({data}) => postMessage(await run(data).catch((error) => ({failure: String(error)})));
}
