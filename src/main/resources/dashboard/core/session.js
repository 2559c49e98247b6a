// Who is signed in: {key, role}, or null.
import { exchange, sessionEndings } from './api.js';
import { store } from './store.js';

const CHECK_EVERY_MS = 5000;

export const session = store(null);

/** Whether the last sign-in ended without the user asking for it in this tab. */
export const wasSignedOut = store(false);

/** Counts the calls, so that a slow check cannot take back a sign-in that overtook it. */
let calls = 0;

function adopt(user, asked) {
  const before = session.get();
  if (before?.key === user?.key && before?.role === user?.role) return;
  wasSignedOut.set(!user && !asked);
  session.set(user);
}

async function call(method, headers) {
  const number = ++calls;
  const reply = await exchange(method, 'api/session', { headers });
  if (method === 'GET' && number !== calls) return;
  calls++;
  adopt(reply.key === null ? null : reply, method === 'DELETE');
}

/** If the server is away, the banner says so, or the sign-in page at the first try. */
export const resumeSession = () => call('GET').catch(() => {});

// The tabs share one cookie, so another may have changed who is signed in. This also notices a server that is back.
const check = () => !document.hidden && session.get() && resumeSession();
setInterval(check, CHECK_EVERY_MS);
document.addEventListener('visibilitychange', check);
sessionEndings.watch(() => adopt(null, false));

export function signInWithKey(credentials) {
  const bytes = new TextEncoder().encode(credentials);
  return call('POST', { Authorization: `Basic ${btoa(String.fromCharCode(...bytes))}` });
}

export const signInWithLink = (token) => call('POST', { Authorization: `Bearer ${token}` });
export const signOut = () => call('DELETE');

/** Only hides controls; the server checks every request itself. */
export const mayChange = () => session.get()?.role === 'administrator';
