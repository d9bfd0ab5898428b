// For an app that indexes with @etherfold/browser. It imports nothing of etherfold's, and works in a worker.

/** @import {StreamConfig} from './config.js' */
/** @import {Transfer} from './download.js' */
/** @import {Held} from './epochs.js' */
/** @import {Offer} from './look.js' */
/** @import {Subject} from './manifest.js' */
/** @import {Notebook} from './notes.js' */
/** @import {Refused} from './refusal.js' */
/** @import {Source} from './source.js' */
import {fetchChecked} from './checked.js';
import {download, gather} from './download.js';
import {nameDatabase} from './etherfold-names.js';
import {identifyStream} from './identity.js';
import {IndexedDBStore} from './indexeddb-store.js';
import {previewOf, urlOf} from './locations.js';
import {Look} from './look.js';
import {generationOf, seedOf} from './manifest.js';
import {remember} from './notes.js';
import {mostTelling, Refusal, refused} from './refusal.js';
import {contentHash} from './sha256.js';
import {Site} from './site.js';
import {takeFirst} from './tries.js';

/**
 * @typedef {object} EtherfoldApp
 * @property {string | string[]} locations of publication.json. All are asked, and the earlier are preferred
 * @property {string[]} [keys] public keys, as `efgit keygen` prints them. Only what one of them has signed is believed
 * @property {string | URL} bundle the location of the very file that the publisher folded with
 * @property {Source} source
 * @property {StreamConfig} [streamConfig]
 */

/**
 * @typedef {object} Connected
 * @property {{locations: string[], fetch: typeof fetch}} publication etherfold's option of that name
 * @property {typeof fetch} fetch for stateFactoriesFrom
 * @property {(prefix: string) => Promise<string>} databaseName for the state. It changes with the generation's epoch
 * @property {(prefix: string) => Promise<string>} streamDatabaseName for the stream. It changes with the seed's epoch
 * @property {() => Promise<Refused | undefined>} failure why no location has a snapshot that this build may take
 */

/** @typedef {{look: Look, offer?: Offer, seen: Look['seen']}} Choice what was decided, which no later answer changes */

const NOTES = 'efgit-etherfold';
// etherfold has no name for the last two.
const NO_ANSWER = ['unreachable', 'unsigned', 'no-ed25519'];

/**
 * Stands between etherfold and a publication. It resolves at once, and what it returns waits for the locations:
 * a worker that waits for the network before it listens misses its first messages.
 * @param {EtherfoldApp & Transfer} options
 * @returns {Promise<Connected>}
 */
export async function connect(options) {
	const stream = identifyStream(options.source, options.streamConfig).digest;
	const site = new Site(options.locations, options, options.keys);
	const notes = IndexedDBStore.open(NOTES);

	/** @param {Subject} subject */
	const choose = async (subject) => decide(site, subject, await notes);
	const bundle = gather(download(String(options.bundle), options), 'bundle', options);
	// With no bundle there is no generation. etherfold reports that itself.
	const snapshot = bundle.then(
		(bytes) => choose(generationOf(stream, contentHash(bytes))),
		(error) => void refused(error),
	);
	const seed = choose(seedOf(stream));
	const choices = Promise.all([snapshot, seed]);
	// A failure is thrown to whoever asks first.
	choices.catch(() => {});

	/** @type {typeof fetch} */
	const answer = async (input, init) => {
		const url = urlOf(input instanceof Request ? input.url : String(input));
		if (site.urls.includes(url)) return indexOf(...(await choices));
		const choice = (await choices).find((made) => made?.offer && urlOf(made.offer.location) === url);
		const {fetch: get = fetch} = options;
		return choice ? bodyOf(choice, site) : get(input, init);
	};
	/** @type {(choice: Promise<Choice | undefined>) => (prefix: string) => Promise<string>} */
	const naming = (choice) => async (prefix) => {
		const preview = previewOf(site.locations[0]);
		return nameDatabase(await notes, preview ? `${prefix}@${preview}` : prefix, (await choice)?.seen, site.keys);
	};
	return {
		publication: {locations: site.urls, fetch: answer},
		fetch: answer,
		databaseName: naming(snapshot),
		streamDatabaseName: (prefix) => naming(seed)(`${prefix}-stream`),
		async failure() {
			const choice = await snapshot;
			if (!choice || choice.offer) return undefined;
			const {reason, message} = choice.look.lack();
			return {reason, message};
		},
	};
}

/**
 * @param {Site} site
 * @param {Subject} subject
 * @param {Notebook} notes
 * @returns {Promise<Choice>}
 */
async function decide(site, subject, notes) {
	const look = new Look(site, subject, notes);
	// The last signed entry stands in for a store's rows, from which a build with other keys learns its epoch.
	const lastSigned = `last signed ${subject.key}`;
	if (site.keys) await look.weigh(await remember(notes, lastSigned, (/** @type {Held | undefined} */ old) => old));
	await look.decide({needsNone: subject.processor === undefined});
	const best = look.best();
	if (site.keys && best)
		await remember(notes, lastSigned, () => ({...best.entry, line: best.line, index: urlOf(best.index)}));
	const choice = {look, offer: best && isTakeable(best, look) ? best : undefined, seen: look.seen};
	// A slow location may be the only one that knows of a new epoch, which the next start must know.
	look.hearOut().catch(() => {});
	return choice;
}

/**
 * @param {Offer} offer
 * @param {Look} look
 */
function isTakeable({withdrawn, doubt}, {subject}) {
	return !withdrawn && !(doubt && subject.processor === undefined);
}

/**
 * Writes the index that etherfold is to see: this app's entries, from the locations that were chosen for them.
 * @param {Choice | undefined} snapshot
 * @param {Choice} seed
 */
function indexOf(snapshot, seed) {
	const lack = snapshot && !snapshot.offer ? snapshot.look.lack() : undefined;
	if (!seed.offer && lack?.reason === 'unreadable-format') return new Response(lack.message);
	if (!seed.offer && (!snapshot || NO_ANSWER.includes(lack?.reason ?? '')))
		return new Response(lack?.message, {status: 502});

	// etherfold tells a stream-mismatch by the streams of its processor's other entries.
	const {processor} = snapshot?.look.subject ?? {};
	const others = Object.fromEntries((lack?.streams ?? []).map((stream) => [stream, {stream, processor}]));
	return new Response(JSON.stringify({format: 1, snapshots: {...others, ...entryOf(snapshot)}, seeds: entryOf(seed)}));
}

/** @param {Choice} [choice] */
function entryOf(choice) {
	if (!choice?.offer) return {};
	return {[choice.look.subject.key]: {...choice.offer.entry, body: urlOf(choice.offer.location)}};
}

/**
 * Answers with the first body that has its entry's hash. It throws if there is none, as fetch does.
 * etherfold installs a body as it reads it, so it gets none until the whole is here.
 * @param {Choice} choice
 * @param {Site} site
 */
async function bodyOf({look, seen}, site) {
	// A body of another epoch must not get into the database that is named for this one.
	async function* offers() {
		for await (const offer of look.offers({patient: true})) {
			if (isTakeable(offer, look) && offer.line.epoch === seen?.epoch && offer.line.since === seen.since) yield offer;
		}
	}
	const kind = look.subject.processor ? 'snapshot' : 'seed';
	const hosts = {...site.transfer, severalHosts: site.locations.length > 1};
	const {taken, attempts} = await takeFirst(offers(), hosts, (offer, transfer) => fetchChecked(offer, kind, transfer));
	if (!taken) throw Refusal.of(mostTelling(attempts));
	return new Response(taken.result);
}
