import {canonical} from './canonical.js';
import {fromHex} from './hex.js';
import {isObject} from './json.js';
import {Refusal} from './refusal.js';

/**
 * @typedef {{storage: 'text', enum: string[]} | {storage: 'blob', type: 'u256'}} SemanticType
 * @typedef {'text' | 'integer' | 'real' | 'blob' | SemanticType} FieldType
 * @typedef {{entity: string, as: string}} Parent
 * @typedef {{name: string, id: string | string[], fields?: Record<string, FieldType>, parent?: Parent}} AuthoredEntity
 * @typedef {{name: string, id: string[], fields: [string, FieldType][], parent?: Parent}} Declaration
 * @typedef {string | number | bigint | Uint8Array | null} Value a u256 is a bigint, and a blob is bytes
 * @typedef {Record<string, Value>} Row the id columns and the fields, by name
 */

/** @param {unknown} name */
const isName = (name) => typeof name === 'string' && /^[A-Za-z]\w*$/.test(name);

/** @param {unknown} value */
const isEnumValue = (value) => typeof value === 'string' && /^[A-Za-z_]\w*$/.test(value);

/** @param {unknown} type */
function isFieldType(type) {
	if (!isObject(type)) return type === 'text' || type === 'integer' || type === 'real' || type === 'blob';
	if (Object.keys(type).length !== 2) return false;
	if (type.storage === 'blob') return type.type === 'u256';
	return type.storage === 'text' && Array.isArray(type.enum) && type.enum.length > 0 && type.enum.every(isEnumValue);
}

/** @param {unknown} field */
const isField = (field) => Array.isArray(field) && field.length === 2 && isName(field[0]) && isFieldType(field[1]);

/**
 * Reads a declaration in the form that a snapshot has it, or throws.
 * @param {Record<string, any>} line
 * @returns {Declaration}
 */
export function parseDeclaration({declare: name, id, fields, parent}) {
	if (!isName(name)) throw new Error('an entity has no valid name');
	if (!Array.isArray(id) || id.length === 0 || !id.every(isName)) throw new Error(`${name} has no valid id`);
	if (!Array.isArray(fields) || !fields.every(isField)) throw new Error(`${name} has a field that is not valid`);
	const declaration = {name, id, fields};
	const columns = columnsOf(declaration).map((column) => column.toLowerCase());
	if (new Set(columns).size < columns.length) throw new Error(`${name} has two columns of one name`);
	if (parent === undefined) return declaration;
	if (!isName(parent?.entity) || !isName(parent.as)) throw new Error(`${name} has no valid parent`);
	return {...declaration, parent: {entity: parent.entity, as: parent.as}};
}

/**
 * Reads a processor's entities, or throws.
 * @param {AuthoredEntity[]} entities
 */
export function declarationsOf(entities) {
	if (!Array.isArray(entities)) throw new Error('the processor has no list of entities');
	return entities.map(({name, id, fields, parent}) =>
		parseDeclaration({declare: name, id: [id].flat(), fields: Object.entries(fields ?? {}), parent}),
	);
}

/** @param {Declaration} declaration */
export function columnsOf({id, fields}) {
	return [...id, ...fields.map(([name]) => name)];
}

/**
 * Refuses a snapshot that declares an entity otherwise than the app does. The order of fields is free.
 * @param {Declaration[]} theirs
 * @param {Declaration[]} ours
 */
export function requireDeclared(theirs, ours) {
	/** @param {Declaration} declaration */
	const meaning = (declaration) => canonical({...declaration, fields: Object.fromEntries(declaration.fields)});
	const known = new Set(ours.map(meaning));
	const stranger = theirs.find((declaration) => !known.has(meaning(declaration)));
	if (stranger) {
		throw new Refusal('declaration-mismatch', `the app does not declare ${stranger.name} as the snapshot does`);
	}
}

/**
 * Reads the values of an upsert, or throws.
 * @param {Declaration} declaration
 * @param {any[]} values
 * @returns {Row}
 */
export function parseRow({name, id, fields}, values) {
	if (values.length !== id.length + fields.length) {
		throw new Error(`${name} has ${id.length + fields.length} columns, and the row ${values.length} values`);
	}
	/** @type {Row} */
	const row = {};
	let at = 0;
	for (const column of id) row[column] = values[at++];
	for (const [field, type] of fields) row[field] = parseValue(field, type, values[at++]);
	return row;
}

/**
 * SQLite does not enforce text, integer or real, so a value of another kind is legal in those.
 * @param {string} field
 * @param {FieldType} type
 * @param {any} value
 * @returns {Value}
 */
function parseValue(field, type, value) {
	if (value === null || (typeof type === 'string' && type !== 'blob')) return value;
	if (type !== 'blob' && type.storage === 'text') {
		if (!type.enum.includes(value)) throw new Error(`${field} is outside its enum`);
		return value;
	}
	if (typeof value !== 'string' || value.length % 2 !== 0 || !/^0x[\da-fA-F]*$/.test(value)) {
		throw new Error(`${field} is not bytes in hex`);
	}
	if (type === 'blob') return fromHex(value.slice(2));
	if (value.length !== 66) throw new Error(`${field} is not 32 bytes`);
	return BigInt(value);
}
