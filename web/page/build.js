/** @import {Generation} from './site.js' */
/** @import {Published, Watch} from './watch.js' */
import {Background} from './background.js';
import {fill, h} from './dom.js';
import {faultOf} from './faults.js';
import {ago, chip, digest, failure, section, tag} from './parts.js';
import {INDEX} from './site.js';
import {number} from './words.js';

/**
 * Returns the section that tells whether a bundle has an entry. It also takes one dropped anywhere on the page.
 * @param {Watch} watch
 */
export function buildSection(watch) {
	const answer = h('div', {role: 'status'});
	const input = h('input', {type: 'file', change: ({target}) => identify(target.files[0])});
	const zone = h('label', {class: 'drop'}, input, h('span', {}, 'Drop a bundle here, or ', h('u', {}, 'choose one')));
	/** @type {{name: string, processor: string} | undefined} the file that the answer is about */
	let bundle;

	/** An answer is about the site as it is now, so it does not wait to be asked for again. */
	function showVerdict() {
		const now = bundle && verdict(watch.latest, bundle.name, bundle.processor);
		if (now && now.textContent !== answer.textContent) fill(answer, now);
	}
	watch.onLatest(showVerdict);

	/** @param {File | undefined} file */
	async function identify(file) {
		if (!file) return;
		bundle = undefined;
		const background = new Background();
		try {
			const [processor] = await Promise.all([background.call('identify', file), watch.refresh()]);
			bundle = {name: file.name, processor};
			showVerdict();
		} catch (error) {
			const retry = () => identify(file);
			fill(answer, failure(`${file.name} cannot be looked up.`, error, retry));
		}
		background.end();
		// So that the same file, once rebuilt, counts as a change.
		input.value = '';
		answer.scrollIntoView({block: 'nearest'});
	}

	document.addEventListener('dragover', (event) => {
		if (!event.dataTransfer?.types.includes('Files')) return;
		event.preventDefault();
		zone.classList.add('over');
	});
	document.addEventListener('dragleave', () => zone.classList.remove('over'));
	document.addEventListener('drop', (event) => {
		const file = event.dataTransfer?.files[0];
		if (file) event.preventDefault();
		zone.classList.remove('over');
		identify(file);
	});
	const lead = 'The file is only hashed: it is neither run nor sent.';
	return section('build', 'Is a build published?', lead, zone, answer);
}

/**
 * @param {Published} published
 * @param {string} name
 * @param {string} processor
 */
function verdict(published, name, processor) {
	const {site} = published;
	const own = site.generations.filter((generation) => generation.processor === processor);
	const lines = own.map((generation) => {
		const when = h('span', {}, `cut ${number(generation.cut)}, `, ago(generation.saved));
		const doubt = doubtOf(generation, published);
		return h('li', {}, chip(generation), when, doubt && h('span', {class: 'bad'}, doubt.problem));
	});
	const doubt = own.map((generation) => doubtOf(generation, published)).find(Boolean);
	const found = doubt ? tag('bad', doubt.tag) : tag('good', 'has an entry');
	const without = site.seeds.length > 0 ? 'could only fold a seed, or index' : 'would index';
	const heading = h('span', {}, h('bdi', {}, name), ' is processor ', digest(processor));
	return h(
		'ul',
		{class: 'results'},
		h('li', {}, heading, own.length > 0 ? found : tag('bad', 'has no entry')),
		own.length > 0 ? lines : h('li', {}, `An app with this build ${without} from its first block.`),
	);
}

/**
 * Returns why an entry is no plain yes, if it is not.
 * @param {Generation} generation
 * @param {Published} published
 */
function doubtOf(generation, published) {
	if (generation.flaw) return {tag: 'damaged entry', problem: `In ${INDEX}, ${generation.flaw}.`};
	const unknown = {tag: 'may be withdrawn', problem: 'The list of withdrawn snapshots cannot be read.'};
	return faultOf(generation, published) ?? (published.withdrawnUnknown ? unknown : undefined);
}
