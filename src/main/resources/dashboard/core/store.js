// Values that live outside any component.
import { useLayoutEffect, useState } from '../lib/preact.js';

export function store(initial) {
  const listeners = new Set();
  let value = initial;
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of listeners) listener(next);
    },
    watch(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** The store's value. The component renders again when it changes. */
export function useStore(source) {
  const [, redraw] = useState({});
  useLayoutEffect(() => source.watch(() => redraw({})), [source]);
  return source.get();
}
