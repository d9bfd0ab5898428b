/** @import {Transfer} from './download.js' */
/** @import {Offer} from './look.js' */
import {capped, download, inflate} from './download.js';
import {requireHash} from './install.js';
import {Sha256} from './sha256.js';

/**
 * Returns a whole body as the host sent it, if it has its entry's hash. It is for whatever shows rows as it reads them.
 * @param {Offer} offer
 * @param {'snapshot' | 'seed'} kind
 * @param {Transfer} transfer
 */
export async function fetchChecked({location, entry}, kind, transfer) {
	/** @type {BlobPart[]} */
	const pieces = [];
	async function* kept() {
		for await (const piece of capped(download(location, transfer), kind, transfer)) {
			pieces.push(piece);
			yield piece;
		}
	}
	const hash = new Sha256();
	for await (const piece of capped(inflate(kept()), kind, transfer)) hash.update(piece);
	requireHash(hash.contentHash(), entry.contentHash);
	return new Blob(pieces);
}
