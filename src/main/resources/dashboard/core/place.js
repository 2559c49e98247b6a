// Where the user is. All of it is in the URL's fragment, #/page/name?query, so that any view survives a reload.
import { refresh } from './api.js';
import { store } from './store.js';

function read() {
  const [, page = '', name = '', query = ''] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash);
  return { page, name, query: Object.fromEntries(new URLSearchParams(query)) };
}

export const place = store(read());
window.addEventListener('hashchange', () => place.set(read()));

/** Adds the parameters that have a value. */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? '') !== '');
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const queueLink = (queue, query = {}) => withQuery(`#/queue/${queue}`, query);

/** This page with some parameters changed. */
export const linkHere = (changes) =>
  withQuery(location.hash.split('?')[0] || '#/', { ...place.get().query, ...changes });

/** Going to the present place reads it again, as a repeated search should. */
export function go(link) {
  const before = location.hash;
  location.hash = link;
  if (location.hash === before) refresh();
}

/** Moves without a step in the history, as typing in a filter should. */
export function replacePlace(link) {
  history.replaceState(null, '', link);
  place.set(read());
}
