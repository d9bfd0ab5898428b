/** @import {Declaration, Row} from './declaration.js' */
/** @import {Bytes} from './download.js' */
/** @import {Point} from './patches.js' */
import {parseDeclaration, parseRow} from './declaration.js';
import {isObject} from './json.js';
import {messageOf, Refusal} from './refusal.js';

/**
 * @typedef {{number: number, hash: string, timestamp: number}} Block
 * @typedef {{key: string, value: string}} Cursor where indexing resumes; the value is JSON text
 * @typedef {{processor: string, savedAt?: string, takenAt: Block, floor: number, cursor?: Cursor} & Step} Head
 * @typedef {{from?: Point, to?: Point, snapshot?: string}} Step what only the head of a patch has
 * @typedef {{entity: string, id: string[], row: Row | null}} Mutation a null row is a delete
 * @typedef {{head: Head} | {declarations: Declaration[]} | {block: Block, mutations: Mutation[], lines: string[]}} Part
 *   each mutation comes with its line of the document, or '' for a delete
 */

/**
 * Yields a snapshot's head, then its declarations, then its blocks. A block that spans
 * several pieces comes in as many parts, so that only one piece is in memory at a time.
 * @param {AsyncIterable<Bytes>} pieces of the inflated document
 * @param {number} longestLine
 * @param {{isPatch?: boolean}} [kind] a patch has the same lines, and one block, which may delete rows
 * @returns {AsyncGenerator<Part>}
 */
export async function* readSnapshot(pieces, longestLine, {isPatch = false} = {}) {
	const parser = new Parser(isPatch);
	const decoder = new TextDecoder();
	let unfinished = '';
	for await (const piece of pieces) {
		const lines = decoder.decode(piece, {stream: true}).split('\n');
		lines[0] = unfinished + lines[0];
		if (lines.some((line) => line.length > longestLine)) {
			throw new Refusal('too-large', `a line is longer than limits.line, ${longestLine} characters`);
		}
		unfinished = lines.pop() ?? '';
		yield* parser.read(lines);
	}
	yield* parser.read([unfinished + decoder.decode()]);
	parser.end();
}

class Parser {
	#line = 0;
	/** @type {Head | undefined} */
	#head;
	/** @type {Map<string, Declaration>} */
	#declarations = new Map();
	/** @type {Block | undefined} */
	#block;
	/** @type {Set<string>} */
	#blockHashes = new Set();
	/** @type {Declaration | undefined} */
	#section;
	/** @type {Part[]} */
	#parts = [];
	#isPatch;

	/** @param {boolean} isPatch */
	constructor(isPatch) {
		this.#isPatch = isPatch;
	}

	/** @param {string[]} lines */
	read(lines) {
		try {
			for (const line of lines) {
				this.#line++;
				if (line.trim() !== '') this.#take(JSON.parse(line), line);
			}
		} catch (error) {
			throw new Refusal('unreadable-format', `line ${this.#line}: ${messageOf(error)}`);
		}
		return this.#parts.splice(0);
	}

	end() {
		const takenAt = this.#head?.takenAt;
		if (!this.#block) throw new Refusal('unreadable-format', 'it ends before its first block');
		if (this.#block.number !== takenAt?.number) {
			const message = `it ends at block ${this.#block.number}, and was taken at block ${takenAt?.number}`;
			throw new Refusal('unreadable-format', message);
		}
	}

	/**
	 * @param {unknown} value
	 * @param {string} line
	 */
	#take(value, line) {
		if (!this.#head) this.#takeHead(value);
		else if (Array.isArray(value)) this.#takeUpsert(value, line);
		else if (!isObject(value)) throw new Error('it is neither an object nor a row');
		else if ('delete' in value) this.#takeDelete(value.delete);
		else if ('entity' in value) this.#openSection(value.entity);
		else if ('block' in value) this.#openBlock(value.block, this.#head);
		else if ('declare' in value) this.#declare(parseDeclaration(value));
		else throw new Error('it is of no known kind');
	}

	/** @param {any} head */
	#takeHead(head) {
		const numbers = typeof head?.takenAt?.number === 'number' && typeof head.floor === 'number';
		const known = this.#isPatch ? head?.patch === 1 : head?.format === 2;
		if (!numbers || !known || typeof head.processor !== 'string') {
			throw new Error(`it is not the head of ${this.#isPatch ? 'a patch of format 1' : 'a snapshot of format 2'}`);
		}
		this.#head = head;
		this.#parts.push({head});
	}

	/** @param {Declaration} declaration */
	#declare(declaration) {
		if (this.#block) throw new Error(`${declaration.name} is declared after the first block`);
		if (this.#declarations.has(declaration.name)) throw new Error(`${declaration.name} is declared twice`);
		this.#declarations.set(declaration.name, declaration);
	}

	/**
	 * @param {any} block
	 * @param {Head} head
	 */
	#openBlock(block, head) {
		const floor = this.#isPatch ? head.takenAt.number : head.floor;
		const {number, hash, timestamp} = block ?? {};
		if (!Number.isSafeInteger(number) || number < 0) throw new Error('a block has no valid number');
		if (!this.#block && number !== floor) throw new Error(`the first block is ${number}, and the floor ${floor}`);
		if (this.#block && number <= this.#block.number) throw new Error(`block ${number} follows ${this.#block.number}`);
		if (typeof hash !== 'string' || hash === '' || this.#blockHashes.has(hash)) {
			throw new Error(`block ${number} has no hash of its own`);
		}
		if (!this.#block) this.#parts.push({declarations: [...this.#declarations.values()]});
		this.#blockHashes.add(hash);
		this.#block = {number, hash, timestamp};
		this.#section = undefined;
		this.#parts.push({block: this.#block, mutations: [], lines: []});
	}

	/** @param {any} entity */
	#openSection(entity) {
		if (!this.#block) throw new Error('a section precedes the first block');
		this.#section = this.#declarations.get(entity);
		if (!this.#section) throw new Error(`${entity} is not declared`);
	}

	/**
	 * @param {unknown[]} values
	 * @param {string} line
	 */
	#takeUpsert(values, line) {
		const section = this.#currentSection();
		this.#mutate(section, values.slice(0, section.id.length), parseRow(section, values), line);
	}

	/** @param {unknown} id */
	#takeDelete(id) {
		const section = this.#currentSection();
		if (!this.#isPatch && this.#block?.number === this.#head?.floor) throw new Error('the floor block has a delete');
		if (!Array.isArray(id) || id.length !== section.id.length) throw new Error(`it is not an id of ${section.name}`);
		this.#mutate(section, id, null, '');
	}

	#currentSection() {
		if (!this.#section) throw new Error("a row precedes its block's first section");
		return this.#section;
	}

	/**
	 * @param {Declaration} section
	 * @param {any[]} id
	 * @param {Row | null} row
	 * @param {string} line
	 */
	#mutate(section, id, row, line) {
		if (id.some((part) => typeof part !== 'string' || part.includes('\0'))) {
			throw new Error('an id is not text, or holds a NUL');
		}
		const mutation = {entity: section.name, id, row};
		const part = this.#parts.at(-1);
		if (part && 'mutations' in part) {
			part.mutations.push(mutation);
			part.lines.push(line);
		} else {
			this.#parts.push({block: /** @type {Block} */ (this.#block), mutations: [mutation], lines: [line]});
		}
	}
}
