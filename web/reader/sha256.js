// Web Crypto hashes only what is whole in memory, and is absent from pages served over plain HTTP.
// These modules go onto every pages branch with no build step. There @noble/hashes would add 114 kB, and is no faster.

const BLOCK = 64;

/** @type {number[]} */
const PRIMES = [];
for (let n = 2; PRIMES.length < 64; n++) {
	if (PRIMES.every((prime) => n % prime !== 0)) PRIMES.push(n);
}

/** @param {number} root */
const fractionBits = (root) => (root % 1) * 2 ** 32;

// FIPS 180-4, 4.2.2 and 5.3.3.
const ROUND_CONSTANTS = Int32Array.from(PRIMES, (prime) => fractionBits(Math.cbrt(prime)));
const INITIAL_STATE = Int32Array.from(PRIMES.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));

const schedule = new Int32Array(64);

/** SHA-256 over bytes that arrive in pieces. */
export class Sha256 {
	#state = INITIAL_STATE.slice();
	#pending = new Uint8Array(BLOCK);
	#length = 0;

	/** @param {Uint8Array} bytes */
	update(bytes) {
		const held = this.#length % BLOCK;
		this.#length += bytes.length;
		let at = 0;
		if (held > 0) {
			at = BLOCK - held;
			this.#pending.set(bytes.subarray(0, at), held);
			if (bytes.length < at) return this;
			compress(this.#state, this.#pending, 0);
		}
		for (; at + BLOCK <= bytes.length; at += BLOCK) compress(this.#state, bytes, at);
		this.#pending.set(bytes.subarray(at));
		return this;
	}

	/** Ends the hash, and returns its 64 hex digits. */
	hex() {
		const padding = new Uint8Array(BLOCK - ((this.#length + 8) % BLOCK) + 8);
		padding[0] = 0x80;
		new DataView(padding.buffer).setBigUint64(padding.length - 8, BigInt(this.#length) * 8n);
		this.update(padding);
		return Array.from(this.#state, (word) => (word >>> 0).toString(16).padStart(8, '0')).join('');
	}

	/** Ends the hash, and returns it in the form that names a body or a processor. */
	contentHash() {
		return `sha256:${this.hex()}`;
	}
}

/**
 * Returns the content hash of a body's inflated bytes, or the identity of a bundle.
 * @param {Uint8Array} bytes
 */
export function contentHash(bytes) {
	return new Sha256().update(bytes).contentHash();
}

/** @type {(word: number, by: number) => number} */
const rotate = (word, by) => (word >>> by) | (word << (32 - by));

/**
 * @param {Int32Array} state
 * @param {Uint8Array} bytes
 * @param {number} start where the block is in bytes
 */
function compress(state, bytes, start) {
	const w = schedule;
	for (let i = 0, at = start; i < 16; i++, at += 4) {
		w[i] = (bytes[at] << 24) | (bytes[at + 1] << 16) | (bytes[at + 2] << 8) | bytes[at + 3];
	}
	for (let i = 16; i < 64; i++) {
		const x = w[i - 15];
		const y = w[i - 2];
		const s0 = rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3);
		const s1 = rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10);
		w[i] = (w[i - 16] + s0 + w[i - 7] + s1) | 0;
	}
	let {0: a, 1: b, 2: c, 3: d, 4: e, 5: f, 6: g, 7: h} = state;
	for (let i = 0; i < 64; i++) {
		const t1 =
			(h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[i] + w[i]) | 0;
		const t2 = ((rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
		h = g;
		g = f;
		f = e;
		e = (d + t1) | 0;
		d = c;
		c = b;
		b = a;
		a = (t1 + t2) | 0;
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
	state[4] += e;
	state[5] += f;
	state[6] += g;
	state[7] += h;
}
