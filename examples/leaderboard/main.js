import {state, store} from './state.js';

/** @typedef {{account: string, gold: bigint, harvests: number}} Player */

const element = (id) => document.getElementById(id);

state.subscribe(async (view) => {
  /** @type {Player[]} */
  const players = view.ready ? await store.rows('player') : [];
  if (view !== state.getSnapshot()) return; // a newer view is being drawn

  players.sort((a, b) => Number(b.gold - a.gold));
  element('players').replaceChildren(...players.slice(0, 10).map(rowOf));
  element('failure').textContent = view.failure ? `Cannot update: ${view.failure.message}` : '';
  showAge();
});
setInterval(showAge, 30_000);

/** @param {Player} player */
function rowOf({account, gold, harvests}) {
  const row = document.createElement('tr');
  for (const value of [account, gold / 10n ** 18n, harvests]) row.insertCell().textContent = String(value);
  return row;
}

function showAge() {
  const {ready, cut, age, failure} = state.getSnapshot();
  if (ready) element('age').textContent = `As of block ${cut}, published ${ago(age)}.`;
  else element('age').textContent = failure ? 'There is nothing to show.' : 'Loading…';
}

function ago(milliseconds) {
  const words = new Intl.RelativeTimeFormat('en');
  const minutes = Math.round(milliseconds / 60_000);
  if (minutes < 120) return words.format(-minutes, 'minute');
  if (minutes < 48 * 60) return words.format(-Math.round(minutes / 60), 'hour');
  return words.format(-Math.round(minutes / 60 / 24), 'day');
}
