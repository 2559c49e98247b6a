// Hooks that load from the server. Each gives {data, error}, and neither while the first answer is awaited.
import { useEffect, useRef, useState } from '../lib/preact.js';
import { ask, changes } from './api.js';
import { useStore } from './store.js';

/** @typedef {{data?: any, error?: import('./api.js').ApiError}} Loading */

const TYPING_PAUSE_MS = 250;

const RETRY_MS = 2000;

/** A slow answer is asked for less often, so that an open page adds little to a struggling server's work. */
const REST_PER_WAIT = 10;
const MAX_REST_MS = 15_000;

/** Only for what is read again and again. A search of a million dead letters may take as long as it needs. */
const POLL_TIMEOUT_MS = 15_000;

/**
 * Reads a path, again after each change made here, and then every everyMs while the tab is visible.
 * While the server is away, it keeps the last figures and goes on trying.
 * To keep in step with other figures, pass those as leader.
 * @returns {Loading}
 */
export function useGet(path, everyMs, leader) {
  const [state, setState] = useState(/** @type {Loading & {path?: string}} */ ({}));
  const changeCount = useStore(changes);
  const reload = useRef(() => {});
  useEffect(() => {
    const leaving = new AbortController();
    let timer;
    let loading = false;
    async function load() {
      loading = true;
      const startMs = performance.now();
      let pauseMs = everyMs;
      try {
        const signal =
          everyMs || leader ? AbortSignal.any([leaving.signal, AbortSignal.timeout(POLL_TIMEOUT_MS)]) : leaving.signal;
        setState({ path, data: await ask('GET', path, null, signal) });
      } catch (error) {
        if (leaving.signal.aborted) return;
        const keep = (last) => last.path === path && error.code !== 'NOT_FOUND';
        setState((last) => ({ path, error, data: keep(last) ? last.data : undefined }));
        if (error.code === 'UNREACHABLE' || error.code === 'SERVICE_UNAVAILABLE') pauseMs ||= RETRY_MS;
      }
      loading = false;
      const restMs = Math.min(MAX_REST_MS, (performance.now() - startMs) * REST_PER_WAIT);
      if (pauseMs && !leaving.signal.aborted) timer = setTimeout(loadIfSeen, Math.max(pauseMs, restMs));
    }
    function loadIfSeen() {
      if (document.hidden || loading) return;
      clearTimeout(timer);
      load();
    }
    const resume = () => timer !== undefined && loadIfSeen(); // a search, which has no timer, is not made again
    document.addEventListener('visibilitychange', resume, { signal: leaving.signal });
    reload.current = loadIfSeen;
    load();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [path, everyMs, changeCount]);
  // A request under way is left to finish, or one slower than the leader would never be answered.
  useEffect(() => reload.current(), [leader]);
  return state.path === path ? state : {};
}

/**
 * Asks once the user pauses in typing. An answer to earlier input is never given. Null input asks nothing.
 * @returns {Loading}
 */
export function useAnswer(input, question) {
  const key = JSON.stringify(input);
  const [state, setState] = useState(/** @type {Loading & {key?: string}} */ ({}));
  useEffect(() => {
    if (input === null) return undefined;
    let wanted = true;
    const timer = setTimeout(async () => {
      const answer = await question(input).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (wanted) setState({ key, ...answer });
    }, TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key]);
  return state.key === key ? state : {};
}

/** Runs what a button does, one at a time. */
export function useTask(work) {
  const [state, setState] = useState({ busy: false, error: null });
  const running = useRef(false); // the state changes only at the next render
  async function run(event) {
    event?.preventDefault();
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: null });
    try {
      await work();
      setState({ busy: false, error: null });
    } catch (error) {
      setState({ busy: false, error });
    }
    running.current = false;
  }
  return { ...state, run };
}
