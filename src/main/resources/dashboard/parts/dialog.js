// Modal dialogs. The browser's own element holds the focus and closes on Escape.

import { t } from '../core/language.js';
import { useTask } from '../core/loading.js';
import { place } from '../core/place.js';
import { session } from '../core/session.js';
import { store, useStore } from '../core/store.js';
import { html, useLayoutEffect, useRef, useState } from '../lib/preact.js';
import { Problem } from './basics.js';

const stack = store([]);
for (const source of [place, session]) source.watch(() => stack.set([]));

export const openDialog = (dialog) => stack.set([...stack.get(), dialog]);

export const Dialogs = () => useStore(stack).map((dialog) => dialog);

/** Closes when submit() has succeeded, unless that gives false. It stays open to show a failure. */
export function Dialog({ title, action, danger, ready = true, submit, onCancel, children }) {
  const element = useRef(/** @type {HTMLDialogElement} */ (null));
  const depth = useRef(stack.get().length - 1).current;
  const task = useTask(async () => (await submit()) !== false && close());
  useLayoutEffect(() => element.current.showModal(), []);

  function close() {
    element.current?.close();
    stack.set(stack.get().slice(0, depth));
  }
  function cancel() {
    close();
    onCancel?.();
  }
  return html`
    <dialog ref=${element} aria-label=${title} onCancel=${cancel}>
      <form onSubmit=${task.run}>
        <h2>${title}</h2>
        ${children}
        <footer>
          <${Problem} error=${task.error} />
          <div class="buttons">
            <button type="button" onClick=${cancel}>${t('cancel')}</button>
            <button class=${danger ? 'danger' : 'primary'} disabled=${!ready || task.busy}>${action}</button>
          </div>
        </footer>
      </form>
    </dialog>`;
}

/** On a busy queue a count never holds still, so one that the user has been told is rising stands for this long. */
const RISING_COUNT_STANDS_MS = 10_000;

function CountedDialog({ title, action, count, first, resolve }) {
  const [shown, setShown] = useState(first);
  async function submit() {
    const stands = performance.now() - shown.risenAtMs < RISING_COUNT_STANDS_MS;
    const now = stands ? shown : await count();
    if (now.amount <= shown.amount) return resolve(true);
    setShown({ ...now, risenAtMs: performance.now() });
    return false;
  }
  return html`
    <${Dialog} title=${title} action=${action} danger submit=${submit} onCancel=${() => resolve(false)}>
      <p class="consequence">${shown.consequence}</p>
      ${shown.risenAtMs && html`<p class="note warning" role="alert">${t('confirm.risen')}</p>`}
    <//>`;
}

/**
 * As confirm, for a loss that can grow while the question is open: it counts again, and asks again if it has.
 * count() gives {amount, consequence}. Pass its result as first if it is at hand.
 */
export async function confirmCounted({ title, action, count, first = undefined }) {
  const settings = { title, action, count, first: first ?? (await count()) };
  return new Promise((resolve) => openDialog(html`<${CountedDialog} ...${settings} resolve=${resolve} />`));
}

/** Says what will happen, and resolves to whether the user agrees. */
export function confirm({ title, consequence, action, danger = true }) {
  return new Promise((resolve) =>
    openDialog(html`
      <${Dialog} title=${title} action=${action} danger=${danger} submit=${() => resolve(true)} onCancel=${() => resolve(false)}>
        <p class="consequence">${consequence}</p>
      <//>`),
  );
}
