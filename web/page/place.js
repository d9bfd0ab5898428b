// Where the visitor has scrolled to. The address names the section, which means the same on any screen,
// and the history's entry has the exact distance. A browser cannot restore either, since the sections come late.

/** @typedef {{section: string, offset: number}} Place the offset is in pixels, from the section's top to the window's */

// Milliseconds after a scroll until it is noted. Safari limits how often a page may change its address.
const RESTING = 300;

/** @type {Place | undefined} to stay at while the page grows, until the visitor does something */
let held;
/** How things stood when the page last scrolled to that place. */
let placed = {top: 0, height: 0};
/** @type {number | undefined} a timer, while a scroll is not yet noted */
let resting;

/** Goes to the place that the address has, now and after Back, and notes each place that the visitor scrolls to. */
export function keepPlace() {
	history.scrollRestoration = 'manual';
	new ResizeObserver(returnToHeld).observe(document.body);
	for (const act of ['wheel', 'pointerdown', 'keydown']) {
		window.addEventListener(act, letGo, {capture: true, passive: true});
	}
	window.addEventListener('scroll', scrolled);
	window.addEventListener('popstate', () => hold(notedPlace() ?? {section: '', offset: 0}));
	hold(notedPlace());
}

/** Keeps what is in the window there, while sections are made again. */
export function holdPlace() {
	notePlace();
	hold(currentPlace());
}

/** Puts the place in the history's current entry. */
export function notePlace() {
	if (resting === undefined) return;
	clearTimeout(resting);
	resting = undefined;
	const place = currentPlace();
	const address = new URL(window.location.href);
	address.hash = place?.section ?? '';
	history.replaceState(place, '', address);
}

/** @returns {Place | undefined} */
function notedPlace() {
	const section = window.location.hash.slice(1);
	if (section === '') return undefined;
	return history.state?.section === section ? history.state : {section, offset: 0};
}

/**
 * The section that is being read is the one a third of the way down the window.
 * @returns {Place | undefined} undefined at the top of the page
 */
function currentPlace() {
	if (window.scrollY <= 0) return undefined;
	const sections = Array.from(document.querySelectorAll('section'));
	const read = sections.find((section) => section.getBoundingClientRect().bottom > window.innerHeight / 3);
	return read && {section: read.id, offset: -read.getBoundingClientRect().top};
}

/** @param {Place | undefined} place */
function hold(place) {
	clearTimeout(resting);
	resting = undefined;
	held = place;
	returnToHeld();
}

function letGo() {
	held = undefined;
}

function returnToHeld() {
	if (!held) return;
	const box = document.getElementById(held.section)?.getBoundingClientRect();
	window.scrollTo(0, box ? window.scrollY + box.top + Math.min(held.offset, box.height) : 0);
	placed = {top: window.scrollY, height: document.body.offsetHeight};
}

/** A browser also scrolls by itself when the page's height changes, which is not the visitor's doing. */
function scrolled() {
	if (document.body.offsetHeight !== placed.height) returnToHeld();
	if (held && window.scrollY === placed.top) return;
	letGo();
	clearTimeout(resting);
	resting = setTimeout(notePlace, RESTING);
}
