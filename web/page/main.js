/** @import {Published} from './watch.js' */
import {buildSection} from './build.js';
import {checkSection} from './check.js';
import {DifferenceSection} from './difference.js';
import {fill, h} from './dom.js';
import {chosenGeneration, Generations} from './generations.js';
import {Inside} from './inside.js';
import {ownFetch} from './network.js';
import {newsBar} from './news.js';
import {ago, tag, warning} from './parts.js';
import {keepPlace} from './place.js';
import {INDEX} from './site.js';
import {Snippet} from './snippet.js';
import {Task} from './task.js';
import {Timeline} from './timeline.js';
import {currentView, onView} from './view.js';
import {PREVIEW, readPublished, Watch} from './watch.js';
import {count} from './words.js';

const summary = h('p');
const toProduction = h('span');
const page = new Task();
document.body.append(masthead(), h('main', {}, page.element));
keepPlace();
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
	const links = [PREVIEW && toProduction, h('a', {href: INDEX}, INDEX)];
	return h(
		'header',
		{class: 'masthead'},
		h('nav', {}, h('span', {class: 'brand'}, icon, 'efgit'), links),
		h('h1', {}, name, PREVIEW && tag('good', `preview ${PREVIEW}`)),
		summary,
	);
}

/**
 * Makes the sections, and keeps them in step with the address, and with the news that the visitor asks to see.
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
		const published = watch.shown;
		summarize(published);
		if (PREVIEW) pointAtProduction(published);
		fill(warnings, ...published.warnings.map((text) => warning(text)));
		showView();
	}

	function showView() {
		const view = currentView();
		const published = watch.shown;
		const chosen = chosenGeneration(published.site, view.generation);
		difference?.show(published, view);
		generations.show(published, chosen, view);
		timeline.show(published, view);
		inside.show(chosen.generation, view);
		snippet.show(chosen.generation);
	}

	watch.onShown(showPublished);
	onView(showView);
	showPublished();
	const pair = h('div', {class: 'pair'}, checkSection(watch), buildSection(watch));
	const all = [difference?.section, generations.section, timeline.section, inside.section, pair, snippet.section];
	return [h('div', {class: 'sections'}, warnings, all), newsBar(watch)];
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
 * A preview may have the page while production has none.
 * @param {Published} published
 */
async function pointAtProduction({noProduction}) {
	fill(toProduction, noProduction && 'No production yet');
	if (noProduction) return;
	const page = await ownFetch('../../', {method: 'HEAD'}).catch(() => undefined);
	if (page?.ok) fill(toProduction, h('a', {href: '../../'}, 'Production'));
}
