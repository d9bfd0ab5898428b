/** @import {Published} from './watch.js' */
import {messageOf} from '../reader/refusal.js';
import {buildSection} from './build.js';
import {checkSection} from './check.js';
import {DifferenceSection} from './difference.js';
import {fill, h} from './dom.js';
import {chosenGeneration, Generations} from './generations.js';
import {Inside} from './inside.js';
import {ago, tag, updateAges, warning} from './parts.js';
import {INDEX} from './site.js';
import {Snippet} from './snippet.js';
import {Task} from './task.js';
import {Timeline} from './timeline.js';
import {currentView, onView} from './view.js';
import {PREVIEW, readPublished, Watch} from './watch.js';
import {count, MINUTE} from './words.js';

const summary = h('p');
const stale = h('div');
const page = new Task();
document.body.append(masthead(), h('main', {}, page.element));
page.run({
	doing: `Reading ${INDEX}`,
	failed: `${INDEX} cannot be read.`,
	work: async ({signal}) => sections(await readPublished(signal)),
});

function masthead() {
	const folder = new URL(PREVIEW ? '../..' : '.', document.baseURI);
	const name = folder.pathname.slice(1, -1) || folder.host;
	document.title = `${PREVIEW ? `${PREVIEW} · ` : ''}${name} · publication`;
	const icon = h('img', {src: new URL('./icon.svg', import.meta.url).href, alt: ''});
	const links = [PREVIEW && h('a', {href: '../../'}, 'Production'), h('a', {href: INDEX}, INDEX)];
	return h(
		'header',
		{class: 'masthead'},
		h('nav', {}, h('span', {class: 'brand'}, icon, 'efgit'), links),
		h('h1', {}, name, PREVIEW && tag('good', `preview ${PREVIEW}`)),
		summary,
	);
}

/**
 * Makes the sections, and keeps them in step with the site and with the address.
 * @param {Published} first
 */
function sections(first) {
	const watch = new Watch(first);
	const warnings = h('div', {id: 'warnings'});
	const difference = PREVIEW ? new DifferenceSection() : undefined;
	const generations = new Generations();
	const timeline = new Timeline();
	const inside = new Inside(watch);
	const snippet = new Snippet();

	function showPublished() {
		const {published} = watch;
		summarize(published);
		fill(warnings, ...published.warnings.map((text) => warning(text)));
		difference?.show(published);
		timeline.show(published);
		showView();
	}

	function showView() {
		const view = currentView();
		const chosen = chosenGeneration(watch.published.site, view.generation);
		generations.show(watch.published, chosen);
		inside.show(chosen.generation, view);
		snippet.show(chosen.generation);
	}

	watch.onChange(showPublished);
	onView(showView);
	showPublished();
	keepCurrent(watch);
	const pair = h('div', {class: 'pair'}, checkSection(watch), buildSection(watch));
	const all = [difference?.section, generations.section, timeline.section, inside.section, pair, snippet.section];
	return h('div', {class: 'sections'}, stale, warnings, all);
}

/** @param {Published} published */
function summarize({site: {generations, seeds}}) {
	const bodies = [...generations, ...seeds];
	const streams = new Set(bodies.map(({stream}) => stream));
	const seedsOnly = generations.length === 0 && seeds.length > 0;
	const what = seedsOnly ? count(seeds.length, 'seed') : count(generations.length, 'generation');
	const last = bodies.reduce((latest, {saved}) => Math.max(latest, saved || 0), 0);
	fill(summary, `${what} on ${count(streams.size, 'stream')}`, last > 0 && [', last published ', ago(last)]);
}

/**
 * Reads the site again each minute, and when the visitor comes back to the tab.
 * @param {Watch} watch
 */
function keepCurrent(watch) {
	const look = async () => {
		if (document.hidden) return;
		updateAges();
		try {
			await watch.refresh();
			fill(stale);
		} catch (error) {
			fill(stale, warning(`${INDEX} cannot be read again, so this page may be out of date: ${messageOf(error)}`));
		}
	};
	setInterval(look, MINUTE);
	document.addEventListener('visibilitychange', look);
}
