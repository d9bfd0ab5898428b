/** @import {Event, File} from './history.js' */
/** @import {Site} from './site.js' */
/** @import {View} from './view.js' */
/** @import {Published} from './watch.js' */
import {chart, generationIn} from './chart.js';
import {h} from './dom.js';
import {CHUNKS_AT_ONCE, eventsOf, readHistory} from './history.js';
import {nearestPage, Pager, pageOf} from './pager.js';
import {ago, button, chip, notice, section, warning} from './parts.js';
import {notesOf, publishes, tagsOf} from './record.js';
import {showTable, tableBox} from './table.js';
import {Task} from './task.js';
import {currentView, go} from './view.js';
import {count, moment, number} from './words.js';

const COLUMNS = ['Time', 'Generation', 'Cut', 'Event', 'Notes'].map((name) => ({name, type: ''}));

export class Timeline {
	#task = new Task();
	/** @type {Published | undefined} */
	#published;
	#earlier = 0;
	/** @type {ReturnType<typeof list> | undefined} once the timeline is read */
	#list;
	section = section('timeline', 'Timeline', 'The log: what was published when, and by whom.', this.#task.element);

	/**
	 * @param {Published} published
	 * @param {View} view
	 */
	show(published, view) {
		const earlier = Math.max(0, Math.trunc(Number(view.earlier)) || 0);
		if (published === this.#published && earlier === this.#earlier) {
			this.#list?.show(view);
			return;
		}
		this.#published = published;
		this.#earlier = earlier;
		this.#start(published);
	}

	/** @param {Published} published */
	#start(published) {
		this.#list = undefined;
		this.#task.run({
			doing: 'Reading the timeline',
			failed: 'The timeline cannot be shown.',
			work: ({signal}) => this.#read(published, signal),
		});
	}

	/**
	 * @param {Published} published
	 * @param {AbortSignal} signal
	 */
	async #read(published, signal) {
		const {site} = published;
		const history = await readHistory(CHUNKS_AT_ONCE * (1 + this.#earlier), signal);
		signal.throwIfAborted();
		const events = eventsOf(history, published);
		const showEarlier = () => go({earlier: String(this.#earlier + 1)});
		this.#list = list(events, site);
		this.#list.show(currentView());
		return [
			...holds(site),
			...gaps(history.files, () => this.#start(published)),
			...(events.length > 0 ? [chart(events, site), this.#list.element] : [notice('No snapshot is published yet.')]),
			history.unread > 0 && h('button', {type: 'button', class: 'more', click: showEarlier}, 'Show earlier'),
		];
	}
}

/** @param {Site} site */
function holds(site) {
	return Array.from(site.ledger.holds, ([key, {since, cut, note}]) =>
		warning(
			[chip(generationIn(site, key)), ' was rolled back ', ago(since)],
			` to cut ${number(cut)}, and is held there until it is released or corrected.`,
			note && [' Note: ', h('bdi', {}, note)],
		),
	);
}

/**
 * Explains each file that cannot be read, by the events on either side of it.
 * @param {File[]} files oldest first
 * @param {() => void} retry
 */
function gaps(files, retry) {
	return files.flatMap(({path, problem}, i) => {
		if (!problem) return [];
		const before = files.slice(0, i).findLast(({events}) => events.length > 0);
		const after = files.slice(i + 1).find(({events}) => events.length > 0);
		const from = before ? ` after ${moment(before.events[before.events.length - 1].time)}` : '';
		const to = after ? ` until ${moment(after.events[0].time)}` : '';
		const cause = [h('code', {}, path), ` cannot be read: ${problem}. `];
		return warning(`The timeline has a gap${from}${to}, because `, cause, button('Retry', retry));
	});
}

/**
 * The chart as a table, for a keyboard, a screen reader or a finger.
 * @param {Event[]} events
 * @param {Site} site
 */
function list(events, site) {
	const box = tableBox('Events');
	const pager = new Pager((page) => go({events: String(page)}));
	const toggle = () => {
		const openInAddress = currentView().events !== '';
		if (element.open !== openInAddress) go({events: element.open ? '1' : ''});
	};
	const element = h('details', {toggle}, h('summary', {}, totals(events)), box, pager.element);

	/** @param {View} view */
	function show(view) {
		const page = nearestPage(view.events, events.length);
		const rows = pageOf(events, page).map((event) => [
			moment(event.time),
			event.generation && chip(generationIn(site, event.generation)),
			Number.isNaN(event.cut) ? '' : number(event.cut),
			tagsOf(event),
			notesOf(event),
		]);
		showTable(box, COLUMNS, rows);
		pager.show(page, events.length);
		element.open = view.events !== '';
	}
	return {element, show};
}

/** @param {Event[]} events */
function totals(events) {
	const publications = events.filter(publishes);
	const withdrawn = publications.filter((event) => event.withdrawn).length;
	const ofGenerations = events.filter(({generation}) => generation !== '');
	const rollbacks = ofGenerations.filter(({action}) => action === 'rollback').length;
	const corrections = ofGenerations.filter(({flags}) => flags.includes('corrected')).length;
	return [
		count(publications.length, 'publication'),
		withdrawn > 0 && `, ${number(withdrawn)} withdrawn`,
		rollbacks > 0 && `, ${count(rollbacks, 'rollback')}`,
		corrections > 0 && `, ${count(corrections, 'correction')}`,
	];
}
