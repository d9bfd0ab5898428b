// The timeline's files, as timeline.go writes them.

/** @import {Published} from './watch.js' */
import {messageOf} from '../reader/refusal.js';
import {integer, text, time} from './members.js';
import {readOptional} from './network.js';
import {short} from './words.js';

/**
 * @typedef {object} Event
 * @property {number} time
 * @property {string} generation
 * @property {number} cut
 * @property {string} action empty for a publication, else `rollback` or `release`
 * @property {string} hash the first digits of a publication's content hash; an older efgit wrote none
 * @property {boolean} [withdrawn]
 */

/** @typedef {{path: string, events: Event[], chunks: number, problem?: string}} File chunks counts those before it */

const FOLDER = 'efgit-page';
const CHUNKS_PER_FOLDER = 100;

/** The files that a timeline starts with, and how many more each request for earlier ones adds. */
export const CHUNKS_AT_ONCE = 8;

/**
 * Reads the latest events and some chunks before them, oldest first. A file that cannot be read has a problem.
 * @param {number} wanted chunks
 * @param {AbortSignal} signal
 * @returns {Promise<{files: File[], unread: number}>}
 */
export async function readHistory(wanted, signal) {
	const head = await readFile(`${FOLDER}/timeline.json`, signal);
	const unread = Math.max(0, head.chunks - wanted);
	const numbers = Array.from({length: head.chunks - unread}, (_, i) => unread + i);
	const paths = numbers.map((n) => `${FOLDER}/timeline/${Math.floor(n / CHUNKS_PER_FOLDER)}/${n}.json`);
	const chunks = await Promise.all(paths.map((path) => readFile(path, signal)));
	return {files: [...chunks, head], unread};
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<File>}
 */
async function readFile(path, signal) {
	try {
		const file = await readOptional(path, signal);
		if (file === undefined) throw new Error('the site does not have it');
		if (!Array.isArray(file?.events)) throw new Error('it is not a timeline');
		return {path, events: file.events.map(eventOf), chunks: Math.max(0, integer(file.chunks) || 0)};
	} catch (error) {
		return {path, events: [], chunks: 0, problem: messageOf(error)};
	}
}

/** @type {(event: any) => Event} */
const eventOf = (event) => ({
	time: time(event?.time),
	generation: text(event?.generation),
	cut: integer(event?.cut),
	action: text(event?.action),
	hash: text(event?.hash),
});

/**
 * Returns the events, the newest first. It adds the entries and holds that another publisher or an older efgit
 * left off the timeline, and marks what is withdrawn.
 * @param {{files: File[], unread: number}} history
 * @param {Published} published
 * @returns {Event[]}
 */
export function eventsOf({files, unread}, {site, production, withdrawn}) {
	const recorded = files.flatMap(({events}) => events);
	/** @param {Event} event */
	const identity = ({action, generation, cut}) => `${action} ${generation} ${cut}`;
	const known = new Set(recorded.map(identity));
	const since = unread > 0 ? recorded[0]?.time : 0;
	const entries = site.generations.map(({key, cut, saved, contentHash}) => {
		return {time: saved, generation: key, cut, action: '', hash: short(contentHash)};
	});
	const holds = Array.from(site.ledger.holds, ([generation, {since, cut}]) => {
		return {time: since, generation, cut, action: 'rollback', hash: ''};
	});
	const others = [...entries, ...holds].filter((event) => event.time >= since && !known.has(identity(event)));

	const hashes = new Set(Array.from(withdrawn, short));
	/** @param {Event} event */
	const isWithdrawn = ({action, generation, cut, hash}) => {
		if (action !== '') return false;
		if (hash !== '') return hashes.has(hash);
		// An event with no hash is older than any withdrawal, which took every snapshot in its range.
		const range = production ? undefined : site.ledger.withdrawals.get(generation);
		return range !== undefined && range.fromCut <= cut && cut <= range.toCut;
	};
	return [...recorded, ...others]
		.filter((event) => event.time > 0)
		.map((event) => ({...event, withdrawn: isWithdrawn(event)}))
		.reverse()
		.sort((a, b) => b.time - a.time);
}
