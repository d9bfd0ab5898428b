const LOCALE = 'en-US';

/** @param {number} n */
export const number = (n) => (Number.isFinite(n) ? n.toLocaleString(LOCALE) : 'unknown');

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

/**
 * Abbreviates a digest or a content hash, as the command line does.
 * @param {string} digest
 */
export const short = (digest) => digest.replace(/^sha256:/, '').slice(0, 12);

/** @param {number | undefined} bytes */
export function size(bytes) {
	if (bytes === undefined) return 'unknown';
	const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
	const amount = bytes / 1000 ** power;
	return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @param {number} time in milliseconds */
export function age(time) {
	const ahead = time - Date.now();
	if (Number.isNaN(ahead)) return 'unknown';
	if (Math.abs(ahead) < MINUTE) return 'just now';
	const relative = new Intl.RelativeTimeFormat(LOCALE);
	if (Math.abs(ahead) < 2 * HOUR) return relative.format(Math.trunc(ahead / MINUTE), 'minute');
	if (Math.abs(ahead) < 2 * DAY) return relative.format(Math.trunc(ahead / HOUR), 'hour');
	return relative.format(Math.trunc(ahead / DAY), 'day');
}

/** @param {number} time in milliseconds */
export function moment(time) {
	const text = new Date(time).toJSON();
	return text ? `${text.slice(0, 10)} ${text.slice(11, 16)} UTC` : 'an unknown time';
}

/**
 * Leaves out most of a long start that two texts share, so that the part that differs is seen.
 * @param {string} a
 * @param {string} b
 */
export function fromDifference(a, b) {
	const [longestStart, kept] = [100, 30];
	let shared = 0;
	while (shared < a.length && a[shared] === b[shared]) shared++;
	if (shared <= longestStart) return [a, b];
	return [a, b].map((text) => `…${text.slice(shared - kept)}`);
}
