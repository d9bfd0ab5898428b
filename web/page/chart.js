/** @import {Event} from './history.js' */
/** @import {Site} from './site.js' */
import {h, svg} from './dom.js';
import {chip} from './parts.js';
import {publishes} from './record.js';
import {count, DAY, HOUR, MINUTE, moment, number} from './words.js';

const STEPS = [10 * MINUTE, ...[1, 3, 6, 12].map((n) => n * HOUR), ...[1, 2, 7, 14, 30, 91, 365].map((n) => n * DAY)];
const MOST_MARKS = 7;

/** How each kind of event is named, and how much of a lane's height its tick leaves free above and below. */
const KINDS = {
	published: {text: 'published', margin: 36},
	withdrawn: {text: 'withdrawn', margin: 0},
	rollback: {text: 'rolled back', margin: 10},
	corrected: {text: 'corrected', margin: 0},
	release: {text: 'hold released', margin: 22},
};

/** @type {(event: Event) => keyof typeof KINDS} */
function kindOf({action, flags, withdrawn}) {
	if (action === 'rollback' || action === 'release') return action;
	if (withdrawn) return 'withdrawn';
	return flags.includes('corrected') ? 'corrected' : 'published';
}

/**
 * Returns the events that have a tick, by their times. One wrong clock must not squeeze all others into a corner.
 * @param {Event[]} events
 */
function ticked(events) {
	const all = events.filter((event) => event.generation !== '' && (publishes(event) || kindOf(event) !== 'published'));
	const past = all.filter(({time}) => time < Date.now() + DAY);
	return (past.length > 0 ? past : all).sort((a, b) => b.time - a.time);
}

/** @type {(site: Site, key: string) => {key: string, hue?: number}} */
export const generationIn = (site, key) => site.generations.find((generation) => generation.key === key) ?? {key};

/**
 * Draws a lane for each generation, with a tick for each event.
 * @param {Event[]} records
 * @param {Site} site
 */
export function chart(records, site) {
	const events = ticked(records);
	if (events.length === 0) return undefined;
	const end = events[0].time;
	const start = Math.min(events[events.length - 1].time, end - HOUR);
	/** @param {number} time */
	const x = (time) => `${(100 * (time - start)) / (end - start)}%`;
	const marks = marksBetween(start, end);

	/** @type {Map<string, Event[]>} */
	const lanes = new Map(events.map(({generation}) => [generation, []]));
	for (const event of events) lanes.get(event.generation)?.push(event);

	const rows = Array.from(lanes, ([key, own]) => {
		const generation = generationIn(site, key);
		const [first, last] = [own[own.length - 1].time, own[0].time];
		const label = `${count(own.length, 'event')}, from ${moment(first)} to ${moment(last)}`;
		const lane = svg(
			'svg',
			{class: 'lane', 'data-hue': generation.hue, role: 'img', 'aria-label': label},
			marks.map(({time}) => svg('line', {class: 'grid', x1: x(time), x2: x(time), y1: 0, y2: '100%'})),
			svg('line', {class: 'span', x1: x(first), x2: x(last), y1: '50%', y2: '50%'}),
			own.map((event) => tick(kindOf(event), x(event.time), whenOf(event))),
		);
		return [chip(generation), lane];
	});
	const labels = marks.map(({time, label, minor}) => svg('text', {class: minor && 'minor', x: x(time), y: 16}, label));
	const axis = svg('svg', {class: 'axis', 'aria-hidden': 'true'}, labels);
	return h('div', {class: 'chart'}, rows.flat(), axis, legend(events));
}

/** @param {Event} event */
const whenOf = ({time, cut}) => (Number.isNaN(cut) ? moment(time) : `${moment(time)}, cut ${number(cut)}`);

/**
 * @param {keyof typeof KINDS} kind
 * @param {string} x
 * @param {string} [when]
 */
function tick(kind, x, when) {
	const {text, margin} = KINDS[kind];
	const title = when && svg('title', {}, `${when}: ${text}`);
	// A shape of its own, so that colour is not all that tells it from a publication.
	if (kind === 'withdrawn') return svg('circle', {class: 'tick withdrawn', cx: x, cy: '50%', r: 3.5}, title);
	return svg('line', {class: `tick ${kind}`, x1: x, x2: x, y1: `${margin}%`, y2: `${100 - margin}%`}, title);
}

/**
 * Explains the ticks, unless all are publications.
 * @param {Event[]} events
 */
function legend(events) {
	const kinds = [...new Set(events.map(kindOf))].sort();
	if (kinds.every((kind) => kind === 'published')) return undefined;
	const keys = kinds.map((kind) => {
		const sample = svg('svg', {class: 'lane', 'aria-hidden': 'true'}, tick(kind, '50%'));
		return h('span', {}, sample, KINDS[kind].text);
	});
	return h('div', {class: 'legend'}, keys);
}

/**
 * Returns a few round times for the axis.
 * @param {number} start
 * @param {number} end
 */
function marksBetween(start, end) {
	const least = (end - start) / MOST_MARKS;
	const step = STEPS.find((candidate) => candidate >= least) ?? least;
	const marks = [];
	for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
		const date = new Date(time);
		const day = date.toLocaleDateString('en-US', {
			timeZone: 'UTC',
			month: 'short',
			...(step > 30 * DAY ? {year: 'numeric'} : {day: 'numeric'}),
		});
		const label = step < DAY && time % DAY !== 0 ? date.toJSON().slice(11, 16) : day;
		marks.push({time, label, minor: Math.round(time / step) % 2 === 1});
	}
	return marks;
}
