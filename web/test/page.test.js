import assert from 'node:assert/strict';
import {test} from 'node:test';
import {compare, describe} from '../page/compare.js';
import {matching, sorted, withId} from '../page/query.js';
import {Versions} from '../page/versions.js';

/** Returns the versions of one entity. Each block is its rows by id, where null deletes. */
function versions(fields, ...blocks) {
	const store = new Versions();
	store.begin([{name: 'pet', id: ['id'], fields: Object.entries(fields)}]);
	for (const [number, rows] of blocks.entries()) {
		const mutations = Object.entries(rows).map(([id, row]) => ({entity: 'pet', id: [id], row: row && {id, ...row}}));
		store.applyBlock({number}, mutations);
	}
	return store;
}

test('the rows at each block', () => {
	const {tables} = versions({age: 'integer'}, {a: {age: 1}, b: {age: 2}}, {a: {age: 3}, b: null}, {b: {age: 4}});
	assert.deepEqual(
		[0, 1, 2].map((block) => tables.get('pet').at(block).join(' ')),
		['["a",1] ["b",2]', '["a",3]', '["a",3] ["b",4]'],
	);
});

test('a search looks within cells, in either case', () => {
	const rows = [
		['a', 'say "Hi", Bob'],
		['b', 'line\nbreak'],
		['c', 12],
	].map((row) => JSON.stringify(row));
	const found = (search) => matching(rows, search).map((row) => JSON.parse(row)[0]);
	assert.deepEqual(['"hi"', ',', '[', 'nb', '2', ''].map(found), [['a'], ['a'], [], [], ['c'], ['a', 'b', 'c']]);
});

test('a comparison goes by column name, and a new column changes no row', () => {
	const theirs = versions({age: 'integer', old: 'text'}, {same: {age: 1, old: 'x'}, grown: {age: 1}, gone: {age: 9}});
	const ours = versions({name: 'text', age: 'real'}, {same: {name: 's', age: 1}, grown: {name: 'g', age: 2}, born: {}});
	const [{notes, changes}] = compare(theirs, 0, ours, 0);
	assert.deepEqual(notes, ['new column name', 'age was integer, is real', 'column old dropped']);
	assert.deepEqual(changes, [
		{kind: 'changed', before: '["grown","g",1]', after: '["grown","g",2]'},
		{kind: 'added', before: undefined, after: '["born",null,null]'},
		{kind: 'removed', before: '["gone",null,9]'},
	]);
});

test('a change of an enum is noted, and a changed row is described by the fields that differ', () => {
	const mood = (...values) => ({storage: 'text', enum: values});
	const theirs = versions({mood: mood('calm'), age: 'integer'}, {a: {mood: 'calm', age: 1}});
	const ours = versions({mood: mood('calm', 'cross'), age: 'integer'}, {a: {mood: 'calm', age: 2}});
	const [{notes, columns, changes}] = compare(theirs, 0, ours, 0);
	assert.deepEqual(notes, ['mood was enum(calm), is enum(calm, cross)']);
	assert.deepEqual(describe(columns, changes[0]), {
		change: 'changed',
		id: ['a'],
		fields: [{field: 'age', before: '1', after: '2'}],
	});
});

test('an exact id is whole, and may leave out its last columns', () => {
	const ids = [
		['0xab', '1'],
		['0xab', '10'],
		['0xabc', '1'],
		['Bob', '1'],
		['a, b', '1'],
	];
	const rows = ids.map((id) => JSON.stringify([...id, '0xab']));
	const found = (search) => withId(rows, 2, search).map((row) => rows.indexOf(row));
	const searches = ['0xAB', '0xab, 1', '0xa', 'bob', 'Bob', 'a, b', '0xab,1,0xab'];
	assert.deepEqual(searches.map(found), [[0, 1], [0], [], [], [3], [4], []]);
});

test('numbers sort as numbers, even those that a double cannot tell apart', () => {
	const big = 10n ** 30n;
	const ascending = [null, '-3', 2.5, '9', 10, `${big}`, `${big + 1n}`, '0x1', 'a'];
	const rows = [4, 8, 6, 0, 3, 7, 1, 5, 2].map((i) => JSON.stringify([ascending[i]]));
	const cells = (descending) => sorted(rows, 0, descending).map((row) => JSON.parse(row)[0]);
	assert.deepEqual(cells(false), ascending);
	assert.deepEqual(cells(true), ascending.toReversed());
});
