import {toHex} from './hex.js';

// Browsers have no Keccak. Only event signatures and addresses are hashed, so plain BigInts are fast enough.

const RATE = 136;

/**
 * Returns the hex digits of Ethereum's Keccak-256, which pads otherwise than SHA3-256.
 * @param {string} text
 */
export function keccak256(text) {
	const bytes = new TextEncoder().encode(text);
	const padded = new Uint8Array((Math.floor(bytes.length / RATE) + 1) * RATE);
	padded.set(bytes);
	padded[bytes.length] ^= 0x01;
	padded[padded.length - 1] ^= 0x80;

	const view = new DataView(padded.buffer);
	const lanes = new BigUint64Array(25);
	for (let at = 0; at < padded.length; at += RATE) {
		for (let i = 0; i < RATE / 8; i++) lanes[i] ^= view.getBigUint64(at + 8 * i, true);
		permute(lanes);
	}
	for (let i = 0; i < 4; i++) view.setBigUint64(8 * i, lanes[i], true);
	return toHex(padded.subarray(0, 32));
}

/** @type {(lane: bigint, by: number) => bigint} */
const rotate = (lane, by) => (lane << BigInt(by)) | (lane >> BigInt(64 - by));

/**
 * Keccak-f[1600], with the steps of FIPS 202, 3.2. Storing a lane cuts it to 64 bits.
 * @param {BigUint64Array} lanes
 */
function permute(lanes) {
	let register = 1;
	for (let round = 0; round < 24; round++) {
		theta(lanes);
		rhoPi(lanes);
		chi(lanes);
		for (let bit = 0; bit < 7; bit++) {
			if (register & 1) lanes[0] ^= 1n << BigInt(2 ** bit - 1);
			register = ((register << 1) ^ ((register >> 7) * 0x71)) & 0xff;
		}
	}
}

/** @param {BigUint64Array} lanes */
function theta(lanes) {
	const parity = [0, 1, 2, 3, 4].map((x) => lanes[x] ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20]);
	for (let i = 0; i < 25; i++) lanes[i] ^= parity[(i + 4) % 5] ^ rotate(parity[(i + 1) % 5], 1);
}

/** @param {BigUint64Array} lanes */
function rhoPi(lanes) {
	let [x, y, moving] = [1, 0, lanes[1]];
	for (let t = 1; t <= 24; t++) {
		[x, y] = [y, (2 * x + 3 * y) % 5];
		[moving, lanes[x + 5 * y]] = [lanes[x + 5 * y], rotate(moving, ((t * (t + 1)) / 2) % 64)];
	}
}

/** @param {BigUint64Array} lanes */
function chi(lanes) {
	for (let start = 0; start < 25; start += 5) {
		const row = lanes.slice(start, start + 5);
		for (let x = 0; x < 5; x++) lanes[start + x] ^= ~row[(x + 1) % 5] & row[(x + 2) % 5];
	}
}
