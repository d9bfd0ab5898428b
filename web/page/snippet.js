/** @import {Generation} from './site.js' */
import {fill, h} from './dom.js';
import {readFinality} from './finality.js';
import {choice, section} from './parts.js';
import {INDEX} from './site.js';

// Nothing of the index gets into these lines, which someone will run. The address is the page's own.
const LOCATION = JSON.stringify(new URL(INDEX, document.baseURI).href);

/** @param {number | undefined} finality */
function configLine(finality) {
	if (finality === undefined)
		return "streamConfig: {}, // give the publisher's finality here, unless that is the default";
	return `streamConfig: {finality: ${finality}},`;
}

// These are the lines of the example app, which is built with Vite.
const IMPORTS = `// The very file that the indexer folded with. If its name ended in .js, Vite would rewrite it in development.
import bundle from './processor.bundle?url&no-inline';
import source from './source.json';`;

/** @type {Record<string, (finality: number | undefined) => string>} */
const LINES = {
	efgit: (finality) => `import {IndexedDBStore, watch} from 'efgit';
${IMPORTS}

export const store = await IndexedDBStore.open('state');
export const state = watch({
  locations: [${LOCATION}],
  bundle,
  source,
  ${configLine(finality)}
  store,
});`,

	'@etherfold/browser': (finality) => `import {connect} from 'efgit/etherfold';
${IMPORTS}

// site.publication is etherfold's option of that name.
// stateFactoriesFrom takes site.fetch, and its open takes await site.databaseName('app').
export const site = await connect({
  locations: [${LOCATION}],
  bundle,
  source,
  ${configLine(finality)}
});`,
};

/** The lines to paste into an app. */
export class Snippet {
	#code = h('code');
	#copy = h('button', {type: 'button', 'aria-live': 'polite', click: () => this.#copyLines()});
	#library = Object.keys(LINES)[0];
	/** @type {string | undefined} the stream that the lines are for */
	#stream;
	/** @type {number | undefined} */
	#finality;

	constructor() {
		const tabs = Object.keys(LINES).map((library) => {
			const change = () => {
				this.#library = library;
				this.#write();
			};
			return choice({group: 'library', value: library, checked: library === this.#library, change}, library);
		});
		this.section = section(
			'app',
			'Start an app from here',
			'The app finds its own generation by the hash of its bundle.',
			h('div', {class: 'tabs'}, h('span', {role: 'radiogroup', 'aria-label': 'Library'}, tabs), this.#copy),
			h('pre', {tabindex: 0, role: 'region', 'aria-label': 'Lines to paste'}, this.#code),
		);
		this.#write();
	}

	/** @param {Generation | undefined} generation */
	async show(generation) {
		const stream = generation?.stream;
		if (stream === this.#stream) return;
		this.#stream = stream;
		this.#finality = undefined;
		this.#write();
		if (!generation) return;
		// The lines run without a finality too, and the section of rows reports a snapshot that cannot be read.
		const finality = await readFinality(generation).catch(() => undefined);
		if (stream !== this.#stream) return;
		this.#finality = finality;
		this.#write();
	}

	#write() {
		// The odd pieces are strings and comments.
		const pieces = LINES[this.#library](this.#finality).split(/("[^"\n]*"|'[^'\n]*'|\/\/.*)/);
		const marked = pieces.map((piece, i) => (i % 2 === 0 ? piece : h(piece.startsWith('/') ? 'i' : 'b', {}, piece)));
		fill(this.#code, marked);
		fill(this.#copy, 'Copy');
	}

	async #copyLines() {
		try {
			await navigator.clipboard.writeText(this.#code.textContent);
			fill(this.#copy, 'Copied');
		} catch {
			// A page served over plain HTTP has no clipboard.
			getSelection()?.selectAllChildren(this.#code);
			fill(this.#copy, 'Selected');
		}
	}
}
