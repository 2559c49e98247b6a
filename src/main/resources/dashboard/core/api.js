// Calls the REST API with the session's cookie.
import { optional, t, translated } from './language.js';
import { store } from './store.js';

/** When the server stopped answering; null while it answers. */
export const lostSince = store(null);

/** How often the server has said that the session is over. */
export const sessionEndings = store(0);

/** How many changes this page has made. Whatever shows the server's state reloads after each. */
export const changes = store(0);
export const refresh = () => changes.set(changes.get() + 1);

/** A failed request. It is worded when it is shown, so it follows a switch of language. */
export class ApiError extends Error {
  /** @param {{code: string, message?: string, message_zh?: string, field?: string}} reply */
  constructor(reply) {
    super();
    this.reply = reply;
    this.code = reply.code;
    this.field = reply.field;
  }

  get message() {
    const { code, message, message_zh: chinese } = this.reply;
    if (chinese) return translated(this.reply, 'message');
    return optional(`error.${code}`) ?? t('error.in_english', { message });
  }

  /** Without the path of the field, for showing beside that field. */
  get problem() {
    return this.message.replace(`${this.field}: `, '');
  }
}

export const queuePath = (queue) => `/queue/${encodeURIComponent(queue)}`;
export const groupPath = (queue, group) => `${queuePath(queue)}/groups/${encodeURIComponent(group)}`;

/** The queue@group that a group's path leads to. */
export const subjectOf = (path) => path.replace(/^\/queue\/(.+)\/groups\//, '$1@');

/**
 * URLs are relative, so the dashboard also works under a proxy's prefix.
 * @param {string} method
 * @param {string} url
 * @param {{body?: object, headers?: Record<string, string>, signal?: AbortSignal}} options
 */
export async function exchange(method, url, { body, headers, signal } = {}) {
  let response;
  let reply;
  try {
    response = await fetch(url, {
      method,
      headers: { 'X-Sluice-Dashboard': '1', 'Content-Type': 'application/json', ...headers },
      body: body == null ? undefined : JSON.stringify(body),
      signal,
    });
    reply = response.status === 204 ? {} : await response.json();
  } catch (error) {
    if (error.name === 'AbortError') throw error;
    lostSince.set(lostSince.get() ?? Date.now());
    throw new ApiError({ code: method === 'GET' ? 'UNREACHABLE' : 'UNANSWERED' });
  }
  lostSince.set(null);
  if (response.ok) return reply;
  if (reply.code === 'SIGNED_OUT') sessionEndings.set(sessionEndings.get() + 1);
  throw new ApiError(reply);
}

/** For a request that changes nothing. */
export const ask = (method, path, body, signal) => exchange(method, `api/v5${path}`, { body, signal });

/** What a change would do. If the reply has a pin, its fields confine the real request to what was counted. */
export const preview = (method, path, body) =>
  ask(method, `${path}${path.includes('?') ? '&' : '?'}dry_run=true`, body);

export async function change(method, path, body) {
  try {
    return await ask(method, path, body);
  } finally {
    refresh();
  }
}
