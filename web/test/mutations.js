// Seeded histories for the tests of a store, in Node and in a browser.

// Ids that sort otherwise when they are joined carelessly, or compared by code point or by locale.
const AWKWARD = ['', ' ', 'a', 'a b', 'a\x01', 'ab', 'B', '10', '9', 'é', '\uffff', '😀', '\n'];

export const ENTITIES = ['pet', 'pet2', 'pe'];

/** Returns upserts and deletes in no order, over about that many ids. Each row has `padding` more characters. */
export function history({seed, count, ids, padding = 0}) {
	let state = seed;
	const below = (limit) => {
		state = (Math.imul(state, 1103515245) + 12345) >>> 0;
		return Math.floor((state / 2 ** 32) * limit);
	};
	const part = () => (below(4) === 0 ? AWKWARD[below(AWKWARD.length)] : String(below(Math.sqrt(ids / 3))));
	return Array.from({length: count}, (_, i) => {
		const id = [part(), part()];
		const row = {id, n: i, price: BigInt(i) << 200n, chip: Uint8Array.of(i), none: null, text: 'x'.repeat(padding)};
		return {entity: ENTITIES[below(3)], id, row: below(5) === 0 ? null : row};
	});
}

/** Returns the rows of an entity that are live after a history, in the order of their ids. */
export function liveRows(mutations, entity) {
	const latest = new Map(mutations.filter((m) => m.entity === entity).map(({id, row}) => [JSON.stringify(id), row]));
	const order = (a, b) => Number(a > b) - Number(a < b);
	return [...latest.values()].filter(Boolean).sort(({id: a}, {id: b}) => order(a[0], b[0]) || order(a[1], b[1]));
}
