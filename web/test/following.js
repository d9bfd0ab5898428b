// Tabs that come back to a site, for the tests in a browser.

import {IndexedDBStore, MemoryStore, start} from '../reader/index.js';

const inMemory = new MemoryStore();

/** Follows with a store, and returns what it then holds and the bodies that it asked for. */
async function follow(store, options) {
	const asked = [];
	const noting = (location, init) => {
		asked.push(...(/\/(state|patch)-/.exec(location)?.slice(1) ?? []));
		return fetch(location, init);
	};
	await start({...options, store, follow: true, fetch: noting}).done;
	const rows = {};
	for (const entity of ['owner', 'pet']) {
		for (const {id, n, v} of await store.rows(entity)) rows[[entity, id, n].join(' ').trim()] = v;
	}
	const {contentHash, digest, floor, takenAt, cursor} = await store.installed();
	return {asked, rows, installed: JSON.stringify({contentHash, digest, floor, takenAt, cursor})};
}

export function installAfresh(options) {
	return follow(new MemoryStore(), options);
}

export async function comeBack({database, ...options}) {
	if (database === 'memory') return follow(inMemory, options);
	const store = await IndexedDBStore.open(database);
	return follow(store, options).finally(() => store.close());
}
