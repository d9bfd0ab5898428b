/** @import {Child} from './dom.js' */
/** @import {Site} from './site.js' */
/** @import {Watch} from './watch.js' */
import {generationDigest} from '../reader/identity.js';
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
 * @property {string | false} [fault] of its entry, which is known without a download
 */

/** @param {Watch} watch */
export function checkSection(watch) {
	const results = h('ul', {class: 'results'});
	const verdict = h('span', {role: 'status'}, 'Nothing is checked yet.');
	const button = h('button', {type: 'button', class: 'primary', click}, 'Check hashes');
	/** @type {AbortController | undefined} */
	let running;

	watch.onChange(() => {
		if (running || !results.hasChildNodes()) return;
		fill(results);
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
			let passed = await checkSite(watch.published.site, results, signal);
			// A publish and a prune during the check are no fault of the site's.
			if (passed.includes(false) && (await watch.refresh(signal))) {
				passed = await checkSite(watch.published.site, results, signal);
			}
			const sound = passed.every(Boolean);
			const score = `${passed.filter(Boolean).length} of ${passed.length} match`;
			if (!signal.aborted) finish(tag(sound ? 'good' : 'bad', score), sound ? 'Check hashes' : 'Retry');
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

	const lead = 'Download every body and hash it here, in your browser.';
	return section('check', 'Hash check', lead, h('div', {class: 'toolbar'}, button, verdict), results);
}

/**
 * Lists each item of a site with its outcome, and returns whether each passed.
 * @param {Site} site
 * @param {HTMLElement} results
 * @param {AbortSignal} signal
 */
async function checkSite(site, results, signal) {
	fill(results);
	const items = [...entriesOf(site), ...(await storedBundles(site))];
	signal.throwIfAborted();
	const background = new Background(signal);
	const passed = [];
	for (const {name, location, contentHash, fault} of items) {
		const outcome = h('span');
		results.append(h('li', {}, h('span', {}, name), outcome));
		try {
			if (fault) throw new Error(fault);
			await background.call('check', {location, contentHash}, ({received}) => fill(outcome, size(received)));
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
 * @param {Site} site
 * @returns {Item[]}
 */
function entriesOf({generations, seeds, nonEntries}) {
	const snapshotItems = generations.map((generation) => {
		const misfiled = generationDigest(generation.stream, generation.processor) !== generation.key;
		const fault = misfiled && 'its key is not the digest of its stream and processor, so no app finds it';
		return {...generation, name: [chip(generation)], fault};
	});
	const seedItems = seeds.map((seed) => {
		const fault = seed.key !== seed.stream && 'its key is not its stream, so no app finds it';
		return {...seed, name: ['seed of ', digest(seed.key)], fault};
	});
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
	const possible = [...processors].flatMap((contentHash) => {
		const digits = contentHash.slice('sha256:'.length);
		const file = `processor-${digits}.js`;
		const paths = folders.flatMap((folder) => [`${folder}bodies/${digits.slice(0, 2)}/${file}`, `${folder}${file}`]);
		return paths.map((path) => ({
			name: ['bundle ', digest(contentHash)],
			location: new URL(path, location).href,
			contentHash,
		}));
	});
	const answers = await Promise.all(possible.map((item) => probe(item.location)));
	return possible.filter((_, i) => !answers[i].absent);
}
