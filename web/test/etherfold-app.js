// An app that indexes with etherfold in a worker, wired as the manual shows.

import {connect} from '../reader/etherfold.js';
import {bePatient} from './app.js';
import {createStore, hostIndexer, stateFactoriesFrom} from './etherfold-stand-in.js';

/** Starts a worker, which lives as long as the page. */
export function run(options) {
	globalThis.worker = new Worker(import.meta.url, {type: 'module'});
	worker.postMessage(options);
	return new Promise((resolve, reject) => {
		worker.onmessage = ({data}) => (data.thrown ? reject(new Error(data.thrown)) : resolve(data));
		worker.onerror = ({message}) => reject(new Error(message));
	});
}

export async function databases() {
	return (await indexedDB.databases()).map(({name}) => name);
}

async function index({locations, keys, bundle, source, streamConfig}) {
	bePatient();
	const site = await connect({locations, keys, bundle, source, streamConfig});
	const indexed = await hostIndexer({
		processorBundle: {url: bundle},
		source,
		config: {stream: streamConfig},
		publication: {...site.publication, seed: true},
		keepStream: await createStore(await site.streamDatabaseName('app')),
		...stateFactoriesFrom({open: async () => createStore(await site.databaseName('app')), fetch: site.fetch}),
	});
	return {...indexed, failure: (await site.failure())?.reason};
}

if (!globalThis.document) {
	globalThis.onmessage = async ({data}) => postMessage(await index(data).catch((error) => ({thrown: String(error)})));
}
