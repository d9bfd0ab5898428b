/** @import {Generation} from './site.js' */
import {simpleHash} from '../reader/canonical.js';
import {download, inflate} from '../reader/download.js';
import {readSnapshot} from '../reader/snapshot.js';
import {ownFetch, transfer} from './network.js';

// Bytes of a snapshot, which surely hold its head.
const START = 16 * 1024;
const LONGEST_LINE = 2 ** 24;
const HIGHEST_FINALITY = 10_000;

/** @type {typeof fetch} */
const fetchStart = (location, init) => ownFetch(location, {...init, headers: {Range: `bytes=0-${START - 1}`}});

/**
 * Reads only a snapshot's head, and returns the finality that it was folded with.
 * The head has just a hash of the stream config, so this tries each finality. A config with filters matches none.
 * @param {Generation} generation
 * @returns {Promise<number | undefined>}
 */
export async function readFinality({location}) {
	const hash = await configHash(location);
	for (let finality = 0; finality <= HIGHEST_FINALITY; finality++) {
		if (simpleHash({finality}) === hash) return finality;
	}
}

/** @param {string} location */
async function configHash(location) {
	const pieces = inflate(download(location, {...transfer(), fetch: fetchStart}));
	for await (const part of readSnapshot(pieces, LONGEST_LINE)) {
		if ('head' in part) return /"config":"(h\w+)"/.exec(String(part.head.cursor?.value))?.[1];
	}
}
