// One record of the log, in words.

/** @import {Event} from './history.js' */
import {h} from './dom.js';
import {digest, tag} from './parts.js';
import {count, number} from './words.js';

const ACTIONS = new Map([
	['publish', 'published'],
	['preview-publish', 'published'],
	['preview-promote', 'promoted'],
	['preview-follow', 'followed a withdrawal'],
	['rollback', 'rolled back'],
	['release', 'hold released'],
	['withdraw', 'corrected'],
	['label', 'labelled'],
	['sign', 'manifests signed'],
	['prune', 'pruned'],
	['pin', 'pinned'],
	['unpin', 'unpinned'],
	['restore', 'restored'],
	['remove', 'entry removed'],
	['upgrade', 'upgraded'],
]);

/**
 * Reports whether a record is the publication of a snapshot.
 * @param {Event} event
 */
export function publishes({action, generation, cut}) {
	return ['publish', 'preview-publish', 'preview-promote'].includes(action) && generation !== '' && !Number.isNaN(cut);
}

/**
 * Returns the tags that say what happened.
 * @param {Event} event
 */
export function tagsOf(event) {
	const {action, flags, withdrawn} = event;
	const tags = [
		withdrawn && tag('bad', 'withdrawn'),
		!(withdrawn && publishes(event)) && tag(action === 'rollback' ? 'bad' : 'plain', ACTIONS.get(action) ?? action),
		flags.includes('corrected') && action !== 'withdraw' && tag('plain', 'corrected'),
		flags.includes('foreign') && tag('plain', 'by another tool'),
	];
	return h('span', {class: 'tags happened'}, tags);
}

/**
 * Returns the rest of what the log says of a record.
 * @param {Event} event
 */
export function notesOf(event) {
	const {generation, stream, target, withdrew, note, author, commit, sourceCommit, run} = event;
	const notes = [
		event.action.endsWith('publish') && stream === '' && Number.isNaN(event.cut) && 'only files beside the index',
		generation === '' && stream !== '' && ['seed of ', digest(stream)],
		target !== '' && (target.startsWith('sha256:') ? digest(target) : ['from ', h('bdi', {}, target)]),
		event.labels.length > 0 && ['as ', h('bdi', {}, event.labels.join(', '))],
		withdrew > 0 && `withdrew ${number(withdrew)}`,
		event.epochs > 0 && `${count(event.epochs, 'new epoch')}, so players' tabs start again`,
		note !== '' && h('q', {}, h('bdi', {}, note)),
		author !== '' && ['by ', h('bdi', {}, author)],
		commit !== '' && ['commit ', digest(commit)],
		sourceCommit !== '' && ['source ', digest(sourceCommit)],
		run !== '' && h('bdi', {}, run),
	];
	const spaced = notes.filter(Boolean).flatMap((part, i) => [i > 0 && ' · ', part].flat());
	return h('small', {class: 'notes'}, spaced);
}
