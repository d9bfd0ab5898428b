/** @import {Generation} from './site.js' */
/** @import {Attempt} from './task.js' */
/** @import {View} from './view.js' */
/** @import {Watch} from './watch.js' */
import {Background} from './background.js';
import {fill, h} from './dom.js';
import {probe} from './network.js';
import {button, chip, notice, section, warning} from './parts.js';
import {Rows} from './rows.js';
import {Task} from './task.js';
import {currentView} from './view.js';
import {PREVIEW} from './watch.js';
import {number, size} from './words.js';

/**
 * Bytes. A larger download waits to be asked for, since a visitor may be on a phone and a host's bandwidth is
 * rationed. A reviewer comes for the difference, which is published, so a preview asks sooner.
 */
export const LARGEST_UNASKED = PREVIEW ? 500_000 : 5_000_000;

/** The section that looks inside the chosen generation's snapshot. */
export class Inside {
	#lead = h('span');
	#replaced = h('div');
	#task = new Task();
	/** @type {Generation | undefined} whose snapshot is shown, or on its way */
	#generation;
	/** @type {string | undefined} the content hash that the page lists for it, which a retry may have got ahead of */
	#listed;
	/** @type {Rows | undefined} once the snapshot is read */
	#rows;
	#watch;
	section = section('rows', 'Rows', this.#lead, this.#replaced, this.#task.element);

	/** @param {Watch} watch */
	constructor(watch) {
		this.#watch = watch;
	}

	/**
	 * @param {Generation | undefined} generation
	 * @param {View} view
	 */
	show(generation, view) {
		this.section.hidden = !generation;
		const same = generation?.key === this.#generation?.key;
		const relisted = generation?.contentHash !== this.#listed;
		const replaced = relisted && generation?.contentHash !== this.#generation?.contentHash;
		this.#listed = generation?.contentHash;
		if (!same || (replaced && !this.#rows)) {
			this.#open(generation, false);
			return;
		}
		// Rows that the visitor is reading stay until they ask for the new ones.
		if (relisted) fill(this.#replaced, replaced && generation && this.#replacement(generation));
		this.#rows?.show(view);
	}

	/** @param {Generation} generation */
	#replacement(generation) {
		const text = `These rows are no longer the published ones. The entry is now at cut ${number(generation.cut)}. `;
		const read = button('Read that snapshot', () => this.#open(generation, true));
		return warning(text, read);
	}

	/**
	 * @param {Generation | undefined} generation
	 * @param {boolean} asked for by a button, whatever its size
	 */
	#open(generation, asked) {
		this.#generation = generation;
		this.#rows = undefined;
		fill(this.#replaced);
		if (!generation) {
			this.#task.show();
			return;
		}
		const blocks = `, at any block from ${number(generation.floor)} to ${number(generation.cut)}.`;
		fill(this.#lead, 'The state in ', chip(generation), blocks);
		this.#task.run({
			doing: 'Reading the snapshot',
			failed: 'This snapshot cannot be read.',
			work: (attempt) => (asked ? this.#read(generation, attempt) : this.#readIfSmall(generation, attempt)),
			again: () => this.#openCurrent(generation),
		});
	}

	/**
	 * Reads the index again first, since a prune may have removed the body that the old one named.
	 * @param {Generation} generation
	 */
	#openCurrent(generation) {
		this.#task.run({
			doing: 'Reading the snapshot',
			failed: 'The index cannot be read.',
			work: async ({signal}) => {
				await this.#watch.refresh(signal);
				const current = this.#watch.latest.site.generations.find(({key}) => key === generation.key);
				if (generation.key === this.#generation?.key) this.#open(current, true);
				return undefined;
			},
		});
	}

	/**
	 * @param {Generation} generation
	 * @param {Attempt} attempt
	 */
	async #readIfSmall(generation, attempt) {
		// If the host does not answer, the download itself will say why.
		const {absent, bytes} = await probe(generation.location).catch(() => ({absent: true, bytes: undefined}));
		if (absent || (bytes !== undefined && bytes <= LARGEST_UNASKED)) return this.#read(generation, attempt);
		const label = bytes === undefined ? 'Read the snapshot' : `Read the snapshot (${size(bytes)})`;
		return notice(button(label, () => this.#openCurrent(generation)));
	}

	/**
	 * @param {Generation} generation
	 * @param {Attempt} attempt
	 */
	async #read(generation, {signal, report}) {
		const background = new Background(signal);
		const entities = await background.call('open', generation, report);
		if (entities.length === 0) return notice('This snapshot declares no entity.');
		this.#rows = new Rows(background, generation, entities);
		this.#rows.show(currentView());
		return this.#rows.elements;
	}
}
