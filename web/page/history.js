// The timeline's files, as internal/timeline writes them.

/** @import {Published} from './watch.js' */
import {messageOf} from '../reader/refusal.js';
import {integer, list, text, time} from './members.js';
import {readOptional} from './network.js';

/**
 * @typedef {object} Event a record of `efgit log`. A text that it lacks is empty
 * @property {number} time
 * @property {string} action
 * @property {string} generation
 * @property {string} stream
 * @property {number} cut NaN if it sets no entry
 * @property {string} body
 * @property {string[]} flags
 * @property {string[]} labels
 * @property {string} target
 * @property {number} withdrew
 * @property {number} epochs how many it began
 * @property {string} note
 * @property {string} author
 * @property {string} commit empty in the latest push, since a commit cannot hold its own id
 * @property {string} sourceCommit
 * @property {string} run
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

/**
 * An earlier release wrote only a publication's time, generation and cut. A directory keeps such events.
 * @type {(record: any) => Event}
 */
const eventOf = (record) => ({
	time: time(record?.time),
	action: text(record?.action) || 'publish',
	generation: text(record?.generation),
	stream: text(record?.stream),
	cut: record?.body === '' ? Number.NaN : integer(record?.cut),
	body: text(record?.body),
	flags: list(record?.flags).map(text),
	labels: list(record?.labels).map(text),
	target: text(record?.target),
	withdrew: integer(record?.withdrew),
	epochs: (record?.epoch ? 1 : 0) + list(record?.otherEpochs).length,
	note: text(record?.note),
	author: text(record?.author),
	commit: text(record?.commit),
	sourceCommit: text(record?.sourceCommit),
	run: text(record?.run),
});

/**
 * Returns the events in the log's order, the newest first, and marks what is withdrawn.
 * Before them come the entries that were saved since, as by another tool: only efgit's next push records those.
 * @param {{files: File[]}} history
 * @param {Published} published
 * @returns {Event[]}
 */
export function eventsOf({files}, {site, withdrawn}) {
	const recorded = files.flatMap(({events}) => events).reverse();
	const known = new Set(recorded.map(({generation, cut}) => `${generation} ${cut}`));
	const since = recorded[0]?.time ?? 0;
	const later = site.generations
		.filter(({key, cut, saved}) => saved >= since && !known.has(`${key} ${cut}`))
		.map(({key, cut, saved, location}) => ({...eventOf({generation: key, cut, body: location}), time: saved}));
	return [...later, ...recorded]
		.filter((event) => !Number.isNaN(event.time))
		.map((event) => ({...event, withdrawn: withdrawn.has(contentHashOf(event.body))}));
}

/** @param {string} body a path, which has the content hash in its name */
const contentHashOf = (body) => `sha256:${/(?:state|seed)-([0-9a-f]{64})[^/]*$/.exec(body)?.[1]}`;
