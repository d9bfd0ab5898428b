// All the page's heavy work, so that a large snapshot never holds up typing or scrolling.

/** @import {Received} from '../reader/download.js' */
/** @import {Store} from '../reader/install.js' */
/** @import {Compared} from './compare.js' */
/** @import {Body, Generation} from './site.js' */
/** @import {Cell} from './versions.js' */
import {download, gather, inflate} from '../reader/download.js';
import {installSnapshot, requireHash} from '../reader/install.js';
import {parseDocument} from '../reader/json.js';
import {messageOf, Refusal} from '../reader/refusal.js';
import {contentHash} from '../reader/sha256.js';
import {compare, describe} from './compare.js';
import {requireAgreement, seedFacts, snapshotFacts, spanOf} from './entries.js';
import {transfer} from './network.js';
import {pageOf} from './pager.js';
import {matching, sorted, withId} from './query.js';
import {Versions} from './versions.js';

/** @typedef {typeof methods} Methods */
/** @typedef {(progress: Received) => void} Report */
/** @typedef {{block: number, search: string, exact: boolean}} Search */
/** @typedef {{entity: string, column: number, descending: boolean}} Order a column of -1 leaves the rows as they are */

// Milliseconds between two reports of progress.
const REPORT_EVERY = 100;

/** @type {Store} */
const NOWHERE = {installed: () => undefined, begin() {}, applyBlock() {}, commit() {}, abort() {}};

let opened = new Versions();
/** @type {Compared[]} */
let compared = [];

/** Returns the rows that match, by entity. */
const find = rememberLast((/** @type {Search} */ {block, search, exact}) => {
	const found = Array.from(opened.tables, ([entity, table]) => {
		const rows = exact ? withId(table.at(block), table.ids, search) : matching(table.at(block), search);
		return /** @type {const} */ ([entity, rows]);
	});
	return new Map(found);
});

const arrange = rememberLast((/** @type {{search: Search, order: Order}} */ {search, order}) => {
	const rows = find(search).get(order.entity) ?? [];
	return order.column < 0 ? rows : sorted(rows, order.column, order.descending);
});

const methods = {
	/**
	 * Reads the snapshot that the next two methods ask about. A worker opens only one.
	 * @param {Generation} generation
	 * @param {Report} report
	 */
	async open(generation, report) {
		opened = await load(generation, report);
		return Array.from(opened.tables, ([name, {columns}]) => ({name, columns}));
	},

	/**
	 * Returns each entity's first page, and how many rows it has.
	 * @param {Search} search
	 */
	overview(search) {
		const entities = Array.from(find(search).values(), (rows) => ({
			total: rows.length,
			rows: pageOf(rows, 1).map(cellsOf),
		}));
		return {entities, recorded: opened.recordedAt(search.block)};
	},

	/** @param {{search: Search, order: Order, page: number}} query */
	rows({search, order, page}) {
		return pageOf(arrange({search, order}), page).map(cellsOf);
	},

	/**
	 * @param {{baseline: Generation, baselineBlock: number, head: Generation, headBlock: number}} sides
	 * @param {Report} report
	 */
	async compare({baseline, baselineBlock, head, headBlock}, report) {
		compared = compare(await load(baseline, report), baselineBlock, await load(head, report), headBlock);
		const declarations = compared.flatMap(({name, notes}) => notes.map((note) => `${name}: ${note}`));
		const entities = compared.map(({name, before, after, changes}) => {
			const counts = {added: 0, removed: 0, changed: 0};
			for (const {kind} of changes) counts[kind]++;
			return {name, before, after, ...counts, examples: []};
		});
		return {baselineBlock, headBlock, declarations, entities};
	},

	/** @param {{entity: string, page: number}} query */
	changes({entity, page}) {
		const {columns = [], changes = []} = compared.find(({name}) => name === entity) ?? {};
		return pageOf(changes, page).map((change) => describe(columns, change));
	},

	/** @type {(generation: Generation, report: Report) => Promise<void>} */
	async checkSnapshot(generation, report) {
		requireAgreement(generation.entry, snapshotFacts(await install(generation, NOWHERE, report)));
	},

	/** @type {(seed: Body, report: Report) => Promise<void>} */
	async checkSeed(seed, report) {
		const bytes = await gather(inflate(download(seed.location, transfer(), report)), 'seed', {});
		requireHash(contentHash(bytes), seed.contentHash);
		requireAgreement(seed.entry, seedFacts(/** @type {any} */ (parseDocument(bytes))));
	},

	/** @type {(bundle: {location: string, contentHash: string}, report: Report) => Promise<void>} */
	async checkBundle(bundle, report) {
		const bytes = await gather(download(bundle.location, transfer(), report), 'bundle', {});
		requireHash(contentHash(bytes), bundle.contentHash);
	},

	/** @param {File} file */
	async identify(file) {
		return contentHash(new Uint8Array(await file.arrayBuffer()));
	},
};

/** @type {(row: string) => Cell[]} */
const cellsOf = (row) => JSON.parse(row);

/**
 * The page offers the blocks that the entry names, so the body must cover just those.
 * @param {Generation} generation
 * @param {Report} report
 */
async function load(generation, report) {
	const store = new Versions();
	requireAgreement(generation, spanOf(await install(generation, store, report)));
	return store;
}

/**
 * @param {Generation} entry
 * @param {Store} store
 * @param {Report} onProgress
 */
function install(entry, store, onProgress) {
	return installSnapshot({location: entry.location, entry, store, onProgress, ...transfer()});
}

/**
 * Keeps a function's last answer, so that turning a page neither searches nor sorts.
 * @template Question, Answer
 * @param {(question: Question) => Answer} answer
 * @returns {(question: Question) => Answer}
 */
function rememberLast(answer) {
	/** @type {{text: string, answer: Answer} | undefined} */
	let last;
	return (question) => {
		const text = JSON.stringify(question);
		if (last?.text !== text) last = {text, answer: answer(question)};
		return last.answer;
	};
}

self.onmessage = async ({data: {method, argument}, ports: [port]}) => {
	let reported = 0;
	/** @type {Report} */
	const report = (progress) => {
		if (performance.now() - reported < REPORT_EVERY) return;
		reported = performance.now();
		port.postMessage({progress});
	};
	try {
		port.postMessage({result: await methods[/** @type {keyof Methods} */ (method)](argument, report)});
	} catch (error) {
		port.postMessage({failure: error instanceof Refusal ? `${error.reason}: ${error.message}` : messageOf(error)});
	}
};
