/** @import {Child} from './dom.js' */
/** @import {Body, Site} from './site.js' */
/** @import {Published, Watch} from './watch.js' */
/** @import {Report} from './worker.js' */
import {messageOf} from '../reader/refusal.js';
import {Background} from './background.js';
import {fill, h} from './dom.js';
import {pathOf, probe} from './network.js';
import {chip, digest, section, tag} from './parts.js';
import {INDEX} from './site.js';
import {PREVIEW} from './watch.js';
import {size} from './words.js';

/**
 * @typedef {object} Item one thing to check
 * @property {Child[]} name
 * @property {string} location
 * @property {string} contentHash
 * @property {string} [fault] of its entry, which is known without a download
 * @property {(background: Background, report: Report) => Promise<void>} [check] throws what a download shows
 */

/** @param {Watch} watch */
export function checkSection(watch) {
	const results = h('ul', {class: 'results'});
	const verdict = h('span', {role: 'status'}, 'Nothing is checked yet.');
	const button = h('button', {type: 'button', class: 'primary', click}, 'Check hashes');
	/** @type {AbortController | undefined} */
	let running;

	watch.onLatest(() => {
		if (running || !results.hasChildNodes()) return;
		finish('The site has changed since the last check.', 'Check hashes');
	});

	async function click() {
		if (running) return finish('Cancelled.', 'Check hashes');
		running = new AbortController();
		const {signal} = running;
		fill(button, 'Cancel');
		fill(verdict, 'Checking');
		try {
			await watch.refresh(signal);
			let passed = await checkSite(watch.latest, results, signal);
			// A publish and a prune during the check are no fault of the site's.
			if (passed.includes(false) && (await watch.refresh(signal))) {
				passed = await checkSite(watch.latest, results, signal);
			}
			const sound = passed.every(Boolean);
			const score = tag(sound ? 'good' : 'bad', `${passed.filter(Boolean).length} of ${passed.length} match`);
			const outcome = passed.length > 0 ? score : 'Nothing is published, so nothing was checked.';
			if (!signal.aborted) finish(outcome, sound ? 'Check hashes' : 'Retry');
		} catch (error) {
			if (!signal.aborted) finish(h('span', {class: 'bad'}, `The check failed: ${messageOf(error)}`), 'Retry');
		}
	}

	/**
	 * @param {Child} outcome
	 * @param {string} label of the button
	 */
	function finish(outcome, label) {
		running?.abort();
		running = undefined;
		fill(verdict, outcome);
		fill(button, label);
	}

	const lead = 'Download every body, and check it against its entry.';
	return section('check', 'Hash check', lead, h('div', {class: 'toolbar'}, button, verdict), results);
}

/**
 * Lists each item of a site with its outcome, and returns whether each passed.
 * @param {Published} published
 * @param {HTMLElement} results
 * @param {AbortSignal} signal
 */
async function checkSite(published, results, signal) {
	fill(results);
	const items = [...entriesOf(published), ...(await storedBundles(published.site))];
	signal.throwIfAborted();
	const background = new Background(signal);
	const passed = [];
	for (const {name, location, contentHash, fault, check} of items) {
		const outcome = h('span');
		results.append(h('li', {}, h('span', {}, name), outcome));
		try {
			if (fault) throw new Error(fault);
			await check?.(background, ({received}) => fill(outcome, size(received)));
			fill(outcome, 'hashes to ', digest(contentHash), h('span', {class: 'good'}, ' ✓'));
			passed.push(true);
		} catch (error) {
			fill(outcome, h('code', {}, fault ? INDEX : pathOf(location)), `: ${messageOf(error)}`);
			outcome.className = 'bad';
			passed.push(false);
		}
	}
	return passed;
}

/**
 * @param {Published} published
 * @returns {Item[]}
 */
function entriesOf({site: {generations, seeds, nonEntries}, withdrawn}) {
	/** @param {Body} body */
	const faultOf = ({flaw, contentHash}) => (withdrawn.has(contentHash) ? 'its body is withdrawn as wrong' : flaw);
	/** @type {Item[]} */
	const snapshotItems = generations.map((generation) => ({
		...generation,
		name: [chip(generation)],
		fault: faultOf(generation),
		check: (background, report) => background.call('checkSnapshot', generation, report),
	}));
	/** @type {Item[]} */
	const seedItems = seeds.map((seed) => ({
		...seed,
		name: ['seed of ', digest(seed.key)],
		fault: faultOf(seed),
		check: (background, report) => background.call('checkSeed', seed, report),
	}));
	const others = nonEntries.map((member) => ({
		name: ['an entry'],
		location: '',
		contentHash: '',
		fault: `${member} is not an object`,
	}));
	return [...snapshotItems, ...seedItems, ...others];
}

/**
 * No entry names a bundle, and a site need not store one. This looks wherever efgit or etherfold would put it.
 * @param {Site} site
 * @returns {Promise<Item[]>}
 */
async function storedBundles({location, generations}) {
	const processors = new Set(
		generations.map(({processor}) => processor).filter((hash) => /^sha256:\w{64}$/.test(hash)),
	);
	const folders = PREVIEW ? ['', '../../'] : [''];
	/** @type {Item[]} */
	const possible = [...processors].flatMap((contentHash) => {
		const digits = contentHash.slice('sha256:'.length);
		const file = `processor-${digits}.js`;
		const paths = folders.flatMap((folder) => [`${folder}bodies/${digits.slice(0, 2)}/${file}`, `${folder}${file}`]);
		return paths.map((path) => {
			const bundle = {location: new URL(path, location).href, contentHash};
			return {
				...bundle,
				name: ['bundle ', digest(contentHash)],
				check: (background, report) => background.call('checkBundle', bundle, report),
			};
		});
	});
	const answers = await Promise.all(possible.map((item) => probe(item.location)));
	return possible.filter((_, i) => !answers[i].absent);
}
