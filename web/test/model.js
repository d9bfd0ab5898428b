// A seeded story of a site, its mirrors and one tab, for Node and for a browser. It keeps its own account of what is
// right: each break of the line begins an era, and the tab has met an era once a host has served it.

import {generationDigest, IndexedDBStore, identifyStream, MemoryStore, start} from '../reader/index.js';

const BUNDLE = 'export const createProcessor=()=>({entities:[{name:"pet",id:"id",fields:{}}]});';
const HOSTS = ['a', 'b', 'c'];

async function sha256(text) {
	const sum = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)));
	return `sha256:${Array.from(sum, (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
}

class World {
	second = 1_800_000_000;
	bodies = new Map();
	/** What the publisher has: the entries that are not withdrawn, oldest first. */
	line = [];
	epoch = 0;
	era = 0;
	/** All that it has ever had, any of which a host may serve. */
	commits = [];

	constructor(stream, processor) {
		Object.assign(this, {stream, processor, generation: generationDigest(stream, processor)});
	}

	get tip() {
		return this.commits.at(-1);
	}

	async publish(cut = this.line.at(-1).cut + 10) {
		const name = `pet ${this.bodies.size}`;
		const takenAt = {number: 1, hash: '0x1', timestamp: 1};
		const cursor = {key: 'lastSync', value: JSON.stringify({latestBlock: cut + 99, lastToBlock: cut})};
		const {stream, processor} = this;
		const head = {format: 2, processor, takenAt, floor: 1, cursor};
		const lines = [head, {declare: 'pet', id: ['id'], fields: []}, {block: takenAt}, {entity: 'pet'}, [name]];
		const document = lines.map((line) => JSON.stringify(line)).join('\n');
		const body = `body${this.bodies.size}`;
		this.bodies.set(body, document);
		const savedAt = new Date(++this.second * 1000).toJSON();
		this.line.push({name, stream, processor, body, contentHash: await sha256(document), cut, savedAt});
		this.#commit();
	}

	rollBack(keep) {
		this.line.length = keep;
		this.#breakLine();
		this.#commit();
	}

	restartChain() {
		this.line = [];
		this.#breakLine();
		return this.publish(50);
	}

	startAfresh(cut) {
		this.line = [];
		this.epoch = 0;
		this.era++;
		return this.publish(cut);
	}

	#breakLine() {
		this.epoch = Math.max(this.epoch + 1, ++this.second);
		this.era++;
	}

	#commit() {
		this.commits.push({era: this.era, epoch: this.epoch, entry: this.line.at(-1)});
	}
}

/** Throws, with the story so far, at the first thing that the tab gets wrong. */
export async function visitAtRandom({seed, steps, source, database}) {
	let state = seed * 7919;
	const below = (limit) => {
		state = (Math.imul(state, 1103515245) + 12345) >>> 0;
		return Math.floor((state / 2 ** 32) * limit);
	};
	const story = [];
	const require = (holds, what) => {
		if (!holds) throw new Error(`seed ${seed}: ${what}, after\n${story.join('\n')}`);
	};

	const world = new World(identifyStream(source).digest, await sha256(BUNDLE));
	await world.publish(1000);
	const hosts = Object.fromEntries(HOSTS.slice(0, 1 + (seed % 3)).map((name) => [name, {commit: world.tip}]));
	const mend = () => {
		for (const name in hosts) hosts[name] = {commit: world.tip};
	};
	let eraMet = 0;
	const fetch = async (location) => {
		if (location === '/app.js') return new Response(BUNDLE);
		const [, name, file] = location.split(/[/?]/);
		const {commit, dead, lacksBodies} = hosts[name];
		if (dead) throw new TypeError('failed to fetch');
		if (file !== 'efgit-manifests') return new Response(world.bodies.get(file), {status: lacksBodies ? 404 : 200});
		eraMet = Math.max(eraMet, commit.era);
		return new Response(JSON.stringify({format: 1, generation: world.generation, ...commit}));
	};

	const memory = new MemoryStore();
	const locations = Object.keys(hosts).map((name) => `/${name}/publication.json`);
	let before;
	// With a database, each visit is a reload: nothing but the database outlives it.
	const visit = async (follow) => {
		const store = database ? await IndexedDBStore.open(`${database} ${seed}`) : memory;
		const {status} = await start({locations, bundle: '/app.js', source, store, fetch, follow}).done;
		const [row] = await store.rows('pet');
		store.close?.();
		const shown = status.local.status === 'usable' ? row.id : undefined;
		story.push(
			`visit, follow ${follow}: ${shown} from ${JSON.stringify(hosts, ['a', 'b', 'c', 'commit', 'era', 'dead'])}`,
		);
		if (!shown) return undefined;

		const commit = world.commits.find(({era, entry}) => era === eraMet && entry.name === shown);
		require(commit, `it shows ${shown}, which is not of era ${eraMet}`);
		require(before?.era !== eraMet || before.entry.cut <= commit.entry.cut, 'it went back');
		before = commit;
		return shown;
	};
	const endsRight = async () => {
		mend();
		require((await visit(true)) === world.tip.entry.name, `it did not end on ${world.tip.entry.name}`);
	};

	const anyHost = () => Object.keys(hosts)[below(locations.length)];
	const acts = {
		publish: () => world.publish(),
		rollBack: () => world.rollBack(1 + below(world.line.length)),
		restartChain: () => world.restartChain(),
		catchUp: () => Object.assign(hosts, {[anyHost()]: {commit: world.tip}}),
		goStale: () => Object.assign(hosts[anyHost()], {commit: world.commits[below(world.commits.length)]}),
		die: () => Object.assign(hosts[anyHost()], {dead: true}),
		loseBodies: () => Object.assign(hosts[anyHost()], {lacksBodies: true}),
		endsRight,
		// A tab can tell a fresh start only if it has seen more, and every location shows it.
		async startAfresh() {
			await world.publish();
			await endsRight();
			await world.startAfresh(world.epoch > 0 ? 5000 : world.tip.entry.cut - 5);
			await endsRight();
		},
	};
	const often = ['publish', 'publish', 'catchUp', 'catchUp', 'catchUp', 'goStale', 'rollBack'];
	const names = [...Object.keys(acts), ...often];
	for (let step = 0; step < steps; step++) {
		const name = names[below(names.length)];
		story.push(name);
		await acts[name]();
		if (below(2) === 0) await visit(below(3) > 0);
	}
	await endsRight();
}
