/** @import {Changes, Source} from './changes.js' */
/** @import {Comparison, Difference} from './comparison.js' */
/** @import {Generation} from './site.js' */
/** @import {Attempt} from './task.js' */
/** @import {View} from './view.js' */
/** @import {Published} from './watch.js' */
import {Background} from './background.js';
import {changesIn, differenceView, RECORDED} from './changes.js';
import {fill, h} from './dom.js';
import {faultOf} from './faults.js';
import {LARGEST_UNASKED} from './inside.js';
import {probe} from './network.js';
import {button, chip, footnote, notice, section, warning} from './parts.js';
import {latestOf} from './site.js';
import {Task} from './task.js';
import {currentView} from './view.js';
import {number} from './words.js';

/** @typedef {{head: Generation, headBlock: number, baseline: Generation, baselineBlock: number}} Sides */

/** A preview's first section. It is always of the latest push, whichever generation the visitor looks inside. */
export class DifferenceSection {
	#warnings = h('div');
	#result = h('div');
	/** @type {Changes | undefined} what that holds */
	#changes;
	/** A download is below the result, which stays until a better one is whole. */
	#task = new Task();
	/** @type {Published | undefined} */
	#published;
	/** @type {string | undefined} what is compared, so that a change elsewhere leaves it alone */
	#shown;
	section = section(
		'difference',
		'Difference from production',
		'What the latest push changes in the state that apps start from.',
		this.#warnings,
		this.#result,
		this.#task.element,
	);

	/**
	 * @param {Published} published
	 * @param {View} view
	 */
	show(published, view) {
		if (published !== this.#published) this.#renew(published);
		this.#changes?.show(view);
	}

	/** @param {Published} published */
	#renew(published) {
		this.#published = published;
		fill(this.#warnings, warningsOf(published));
		const {comparison} = published;
		const content = JSON.stringify(comparison ?? [latestOf(published.site), published.production?.generations[0]]);
		if (content === this.#shown) return;
		this.#shown = content;
		this.#changes = undefined;
		fill(this.#result);
		if (comparison) this.#showPublished(comparison, published);
		else this.#showUnpublished(published);
	}

	/**
	 * @param {Comparison} comparison
	 * @param {Published} published
	 */
	#showPublished({head, baseline, difference, why}, {site}) {
		if (!baseline || !difference) {
			this.#task.show(notice(why));
			return;
		}
		const {headBlock, baselineBlock} = difference;
		const entry = site.generations.find(({key}) => key === head.key);
		const sides = {head: {...(entry ?? head), labels: head.labels}, headBlock, baseline, baselineBlock};
		this.#showResult(difference, RECORDED, sides);
		this.#task.show(this.#more(difference, sides));
	}

	/**
	 * efgit may have read the database at a block that a snapshot lacks. The snapshots would then give another answer.
	 * @param {Difference} difference
	 * @param {Sides} sides
	 */
	#more({entities}, sides) {
		if (entities.every((entity) => entity.examples.length === changesIn(entity))) return undefined;
		const partial = 'The counts are of all rows, but the push did not record them all.';
		if (!covers(sides.baseline, sides.baselineBlock)) {
			return footnote(partial, " To see the rest, push again with a database that has reached production's cut.");
		}
		if (!covers(sides.head, sides.headBlock)) {
			const flag = h('code', {}, '--history');
			return footnote(partial, ' To see the rest, push again with a ', flag, ' that reaches back to that block.');
		}
		const click = () => this.#compare((attempt) => this.#compareBodies(sides, attempt));
		return h('button', {type: 'button', class: 'more', click}, 'Download both snapshots, and show every changed row');
	}

	/**
	 * Compares the two snapshots here, for a preview that was published without a comparison.
	 * @param {Published} published
	 */
	#showUnpublished({site, production, noProduction}) {
		const head = latestOf(site);
		const baseline = production && latestOf(production);
		if (!head) return this.#task.show(notice('This preview has no snapshot, so there are no rows to compare.'));
		if (!production && !noProduction) {
			return this.#task.show(notice('Production cannot be read, so there is no comparison.'));
		}
		if (!baseline) return this.#task.show(notice('Production has no snapshot to compare with.'));

		const common = Math.min(head.cut, baseline.cut);
		const level = covers(head, common) && covers(baseline, common);
		const sides = {head, headBlock: level ? common : head.cut, baseline, baselineBlock: level ? common : baseline.cut};
		this.#compare(async (attempt) => {
			const files = await Promise.all([probe(head.location), probe(baseline.location)]);
			if (files.every(({bytes}) => bytes && bytes <= LARGEST_UNASKED)) return this.#compareBodies(sides, attempt);
			const compare = () => this.#compare((attempt) => this.#compareBodies(sides, attempt));
			return notice(button('Download both snapshots, and compare them', compare));
		});
	}

	/** @param {(attempt: Attempt) => Promise<HTMLElement | undefined>} work */
	#compare(work) {
		this.#task.run({
			doing: 'Reading both snapshots',
			failed: "The snapshots cannot be compared. Production's may have been pruned.",
			work,
		});
	}

	/**
	 * @param {Sides} sides
	 * @param {Attempt} attempt
	 */
	async #compareBodies(sides, {signal, report}) {
		const background = new Background(signal);
		const difference = await background.call('compare', sides, report);
		/** @type {Source} */
		const everyRow = {total: changesIn, rows: ({name}, page) => background.call('changes', {entity: name, page})};
		this.#showResult(difference, everyRow, sides);
		// The keyboard's focus may be on Cancel, which goes away.
		if (this.#task.element.matches(':focus-within')) {
			/** @type {HTMLElement | null} */ (this.#result.querySelector(':checked'))?.focus({preventScroll: true});
		}
		return undefined;
	}

	/**
	 * @param {Difference} difference
	 * @param {Source} source
	 * @param {Sides} sides
	 */
	#showResult(difference, source, sides) {
		this.#changes = differenceView(difference, source);
		this.#changes.show(currentView());
		fill(this.#result, this.#changes.elements, caption(sides));
	}
}

/** @type {(snapshot: Generation, block: number) => boolean} */
const covers = ({floor, cut}, block) => floor <= block && block <= cut;

/** @param {Sides} sides */
function caption({head, headBlock, baseline, baselineBlock}) {
	const blocks =
		headBlock === baselineBlock
			? `, both at block ${number(headBlock)}, so any difference is the code's.`
			: `, at blocks ${number(headBlock)} and ${number(baselineBlock)}, so it also has what the chain did in between.`;
	const stream = head.stream !== baseline.stream && h('strong', {}, ' The stream changed too.');
	return footnote(chip(head), " against production's ", chip(baseline), blocks, stream);
}

/** @param {Published} published */
function warningsOf(published) {
	const {site, comparison, withdrawn} = published;
	const head = latestOf(site);
	const seed = site.seeds.find(({key}) => key === (head ?? comparison?.head)?.stream);
	const warnings = Object.entries({snapshot: head, seed}).map(([kind, body]) => {
		const fault = body && faultOf(body, published);
		return fault && warning(h('strong', {}, `This preview's ${kind} cannot be promoted. `), fault.problem);
	});
	const baseline = comparison?.baseline?.contentHash ?? '';
	return [...warnings, withdrawn.has(baseline) && warning('It was compared with a snapshot that is now withdrawn.')];
}
