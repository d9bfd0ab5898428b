// The pieces that several sections are made of.

/** @import {Child} from './dom.js' */
import {messageOf} from '../reader/refusal.js';
import {fill, h} from './dom.js';
import {age, moment, short} from './words.js';

/**
 * @param {string} id
 * @param {string} title
 * @param {Child | Child[]} lead
 * @param {Child[]} content
 */
export function section(id, title, lead, ...content) {
	const heading = h('header', {}, h('h2', {id: `${id}-title`}, title), h('p', {}, lead));
	return h('section', {id, 'aria-labelledby': `${id}-title`}, heading, h('div', {class: 'card'}, content));
}

/** @param {string} text a digest or a content hash */
export const digest = (text) => h('code', {title: text}, short(text));

/**
 * Names a generation in its colour, with its labels.
 * @param {{key: string, hue?: number, labels?: string[]}} generation
 */
export function chip({key, hue, labels = []}) {
	const named = labels.flatMap((label) => [' ', h('bdi', {class: 'label'}, label)]);
	return h('span', {class: 'chip', 'data-hue': hue}, digest(key), named);
}

/** @type {(tone: 'good' | 'bad' | 'plain', text: string) => HTMLElement} */
export const tag = (tone, text) => h('span', {class: `tag ${tone}`}, text);

/** @type {(label: string, click: () => unknown) => HTMLButtonElement} */
export const button = (label, click) => h('button', {type: 'button', click: () => click()}, label);

/** @param {(Child | Child[])[]} content */
export const notice = (...content) => h('div', {class: 'notice'}, ...content);

/** @param {(Child | Child[])[]} content */
export const footnote = (...content) => h('p', {class: 'footnote'}, ...content);

/**
 * Returns a line that the visitor must not miss.
 * @param {(Child | Child[])[]} content
 */
export const warning = (...content) => h('p', {class: 'warning', role: 'alert'}, ...content);

/**
 * @param {string} what
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function failure(what, error, retry) {
	const lines = [h('strong', {}, what), h('span', {}, messageOf(error)), retry && button('Retry', retry)];
	return h('div', {class: 'notice bad', role: 'alert'}, lines);
}

/**
 * Returns how long ago a time was, which updateAges keeps true.
 * @param {number} time in milliseconds
 */
export const ago = (time) => h('time', {title: moment(time), 'data-time': time}, age(time));

export function updateAges() {
	for (const element of document.querySelectorAll('time')) {
		const text = age(Number(element.dataset.time));
		// Writing the same text again would undo a selection of it.
		if (text !== element.textContent) fill(element, text);
	}
}

/**
 * Returns one of a group of radio buttons, which the arrow keys move through.
 * @param {{group: string, value: string, checked?: boolean, change: () => void}} input
 * @param {(Child | Child[])[]} content
 */
export function choice({group, value, checked, change}, ...content) {
	return h('label', {class: 'choice'}, h('input', {type: 'radio', name: group, value, checked, change}), ...content);
}

/**
 * Checks the choice with a value and no other, and reports whether there is one.
 * @param {HTMLElement} group
 * @param {string | undefined} value
 */
export function mark(group, value) {
	const inputs = Array.from(group.querySelectorAll('input'));
	for (const input of inputs) input.checked = input.value === value;
	return inputs.some((input) => input.checked);
}
