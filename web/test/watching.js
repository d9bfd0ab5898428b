// An app that watches, for the tests in a browser. Its store stays open until the page goes.

import {IndexedDBStore, start, watch} from '../reader/index.js';

let store;
let watching;
const told = [];

async function until(holds) {
	for (const deadline = Date.now() + 60_000; !holds(); await new Promise((resolve) => setTimeout(resolve, 10))) {
		if (Date.now() > deadline) throw new Error(`it never came to ${holds}: ${JSON.stringify(told)}`);
	}
}

/** Whether a driver's other tabs count as hidden differs between browsers, so the test says. */
export async function begin({visibilityState, ...options}) {
	Object.defineProperty(document, 'visibilityState', {value: visibilityState});
	store = await IndexedDBStore.open('app');
	watching = watch({...options, store, every: 50});
	watching.subscribe((view) => told.push(view.contentHash ?? view.failure?.message ?? 'loading'));
}

/** Returns all that was told, once the view has this content hash. */
export async function reaches(contentHash) {
	await until(() => watching.getSnapshot().contentHash === contentHash);
	return told;
}

export async function startOnTheOpenStore(options) {
	store ??= await IndexedDBStore.open('app');
	const {status} = await start({...options, store}).done;
	return {...status, ...(await holdings())};
}

export async function holdings() {
	const player = (await store.rows('player')).map((row) => Object.values(row).map(String).join(' '));
	return {installed: await store.installed(), rows: {player}};
}

export function deleteTheDatabase() {
	return new Promise((resolve) => indexedDB.deleteDatabase('app').addEventListener('success', () => resolve({})));
}

export async function installCacheFirstWorker({ignoreSearch}) {
	await navigator.serviceWorker.register(`/cache-first.js?ignoreSearch=${ignoreSearch}`);
	await until(() => navigator.serviceWorker.controller);
	return {};
}
