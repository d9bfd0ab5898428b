/** @import {Child} from './dom.js' */
/** @import {Body, Generation, Seed, Site} from './site.js' */
/** @import {View} from './view.js' */
/** @import {Published} from './watch.js' */
import {fill, h} from './dom.js';
import {faultOf} from './faults.js';
import {probe} from './network.js';
import {ago, chip, choice, digest, footnote, mark, notice, section, tag, warning} from './parts.js';
import {signatureOf} from './signature.js';
import {latestOf} from './site.js';
import {go, NO_ROWS_CHOSEN} from './view.js';
import {PREVIEW} from './watch.js';
import {count, number, short, size} from './words.js';

/** @typedef {{generation?: Generation, problem?: string}} Chosen */

const SHOWN_AT_FIRST = 5;

/**
 * Returns the generation that the address names by a label or by its first digits, or else the latest.
 * @param {Site} site
 * @param {string} asked
 * @returns {Chosen}
 */
export function chosenGeneration(site, asked) {
	if (asked === '') return {generation: latestOf(site)};
	const labelled = site.generations.find(({labels}) => labels.includes(asked));
	const found = labelled ? [labelled] : site.generations.filter(({key}) => key.startsWith(asked.toLowerCase()));
	if (found.length === 1) return {generation: found[0]};
	if (found.length === 0) {
		return {problem: `The address names the generation ${asked}, which this index does not have.`};
	}
	const names = found.map(({key}) => short(key)).join(' and ');
	return {problem: `The address names ${asked}, which is the start of ${names}.`};
}

/** The section that lists the entries, and in which the visitor chooses a generation. */
export class Generations {
	#problem = h('div');
	#content = h('div');
	#shown = SHOWN_AT_FIRST;
	/** @type {Published | undefined} */
	#published;
	section = section(
		'generations',
		'Generations',
		'Each build of the app starts from its own. Choose one to look inside.',
		this.#problem,
		this.#content,
	);

	/**
	 * @param {Published} published
	 * @param {Chosen} chosen
	 * @param {View} view
	 */
	show(published, {generation, problem}, {older}) {
		fill(this.#problem, problem && warning(problem));
		const {generations} = published.site;
		const throughChosen = generation ? generations.indexOf(generation) + 1 : 0;
		const needed = older === '' ? throughChosen : generations.length;
		// Listing them again would drop the keyboard's focus.
		if (published !== this.#published || needed > this.#shown) this.#list(published, Math.max(needed, this.#shown));
		mark(this.#content, generation?.key);
	}

	/**
	 * @param {Published} published
	 * @param {number} shown
	 */
	#list(published, shown) {
		this.#published = published;
		this.#shown = shown;
		const {generations, seeds} = published.site;
		if (generations.length + seeds.length === 0) {
			fill(this.#content, notice('Nothing is published yet.'));
			return;
		}
		const rows = generations.slice(0, shown).map((generation) => row(generation, published));
		const list = h('div', {class: 'generations', role: 'radiogroup', 'aria-label': 'Generation'}, rows);
		const older = generations.slice(shown);
		const showOlder = () => {
			go({older: 'shown'});
			this.#content.querySelectorAll('input')[shown].focus();
		};
		const more = h('button', {type: 'button', class: 'more', click: showOlder}, `Show ${number(older.length)} older`);
		fill(
			this.#content,
			!latestOf(published.site) && footnote('The latest publication has no snapshot. An app folds the seed instead.'),
			rows.length > 0 && list,
			older.length > 0 && more,
			seeds.map((seed) => seedLine(seed, published)),
		);
	}
}

/**
 * @param {Generation} generation
 * @param {Published} published
 */
function row(generation, published) {
	const {key, processor, stream, cut, saved} = generation;
	const change = () => go({...NO_ROWS_CHOSEN, generation: key});
	const name = h('span', {class: 'tags'}, chip(generation), standing(generation, published));
	const origin = h('small', {}, 'processor ', digest(processor), ' · stream ', digest(stream));
	return choice(
		{group: 'generation', value: key, change},
		h('span', {class: 'name'}, name, origin, h('small', {}, signatureOf(generation))),
		fact('Cut', number(cut)),
		fact('Saved', ago(saved)),
		fact('Size', sizeText(generation)),
	);
}

/**
 * @param {Seed} seed
 * @param {Published} published
 */
function seedLine(seed, published) {
	return footnote(
		['Stream ', digest(seed.key), ` has a seed: ${count(seed.events, 'event')} up to block ${number(seed.toBlock)}, `],
		[sizeText(seed), ', saved ', ago(seed.saved), ', ', signatureOf(seed), '. '],
		faultTag(seed, published),
	);
}

/** @type {(label: string, value: Child) => HTMLElement} */
const fact = (label, value) => h('span', {class: 'fact'}, h('small', {}, label), h('span', {}, value));

/** @param {Body} body */
function sizeText({location}) {
	const text = h('span', {}, '…');
	probe(location).then(
		({absent, bytes}) => fill(text, absent ? 'missing' : size(bytes)),
		() => fill(text, size(undefined)),
	);
	return text;
}

/**
 * @param {Generation} generation
 * @param {Published} published
 */
function standing(generation, published) {
	const {site, production} = published;
	return [
		generation === latestOf(site) && tag('good', PREVIEW ? 'latest push' : 'latest'),
		site.ledger.holds.has(generation.key) && tag('bad', 'held'),
		production && tag('plain', besideProduction(generation, production)),
		faultTag(generation, published),
	];
}

/**
 * @param {Generation} generation
 * @param {Site} production
 */
function besideProduction(generation, production) {
	const theirs = production.generations.find(({key}) => key === generation.key);
	if (!theirs) return 'not in production';
	return theirs.contentHash === generation.contentHash ? 'as in production' : 'also in production';
}

/**
 * @param {Body} body
 * @param {Published} published
 */
function faultTag(body, published) {
	const fault = faultOf(body, published);
	return fault && tag('bad', fault.tag);
}
