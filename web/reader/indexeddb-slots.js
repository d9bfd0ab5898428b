// Builds that share a database each have a slot: production, a preview, or last week's build.

/** @import {RunId, Slot, State} from './indexeddb-schema.js' */
/** @import {Build} from './install.js' */
import {isVouchedFor} from './keys.js';
import {previewOf} from './locations.js';

/** The slot of what an earlier reader stored, and of a store that no start has used. */
export const UNNAMED = '';

const KEPT_UNUSED = 28 * 24 * 60 * 60 * 1000;

/**
 * Gives a build its slot, and drops those that have long been unused.
 * @param {State} state
 * @param {Build} build
 * @param {number} now
 * @returns {State}
 */
export function withSlotFor(state, build, now) {
	const slots = Object.fromEntries(Object.entries(state.slots).filter(([, {usedAt}]) => now - usedAt < KEPT_UNUSED));
	/** @type {Partial<Slot> | undefined} */
	let slot = state.slots[build.scope];
	if (!isOf(build, slot)) {
		const [name, nearest] = nearestTo(build, state.slots) ?? [];
		slot = {...(nearest ?? slot), writer: slot?.writer};
		if (name === UNNAMED && isOf(build, slot)) delete slots[UNNAMED];
	}
	return {...state, latest: build.scope, slots: {...slots, [build.scope]: {...slot, usedAt: now}}};
}

/**
 * A build with no rows yet begins with another's, so that an app which gains a mirror need not download them again.
 * A preview and production never begin with each other's, and a build with keys only with what they signed for.
 * @param {Build} build
 * @param {State['slots']} slots
 * @returns {[string, Slot] | undefined}
 */
function nearestTo(build, slots) {
	const preview = previewOf(build.locations[0]);
	const kin = Object.entries(slots).filter(([, {installed}]) => {
		return installed && previewOf(installed.index) === preview && isVouchedFor(installed, build.keys);
	});
	kin.sort(([, a], [, b]) => b.usedAt - a.usedAt);
	return kin.find(([, slot]) => isOf(build, slot)) ?? kin[0];
}

/**
 * @param {Build} build
 * @param {Partial<Slot>} [slot]
 */
function isOf({stream, processor}, {installed} = {}) {
	return installed?.stream === stream && installed.processor === processor;
}

/**
 * Returns, in order, how the keys begin of the pages that some slot reads or is writing.
 * @param {State} state
 * @returns {(RunId | [writer: number])[]}
 */
export function inUse({slots}) {
	/** @type {(RunId | [number])[]} */
	const starts = [];
	for (const {live, overlay, writer} of Object.values(slots)) {
		if (live) starts.push(live);
		if (overlay) starts.push(overlay);
		if (writer !== undefined) starts.push([writer]);
	}
	return starts.sort((a, b) => indexedDB.cmp(a, b));
}
