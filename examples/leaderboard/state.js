import {IndexedDBStore, watch} from 'efgit';
// The very file that the indexer folded with. If its name ended in .js, Vite would rewrite it in development.
import bundle from './processor.bundle?url&no-inline';
import source from './source.json';

export const store = await IndexedDBStore.open('state');
export const state = watch({
  locations: [import.meta.env.VITE_PUBLICATION],
  keys: import.meta.env.VITE_KEYS?.split(','),
  bundle,
  source,
  streamConfig: {finality: 12},
  store,
});
