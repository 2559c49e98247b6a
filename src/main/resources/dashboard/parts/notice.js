// Says how the last action ended, and may offer a next step.

import { t } from '../core/language.js';
import { useTask } from '../core/loading.js';
import { session } from '../core/session.js';
import { store, useStore } from '../core/store.js';
import { html, useEffect } from '../lib/preact.js';

const SHOWN_MS = 8000;
const latest = store(null);
session.watch(() => latest.set(null));

/** A next step is {label, run}. */
export const announce = (text, next) => latest.set({ text, next });

/** A button whose work may take a while or fail. */
export function ActionButton({ run, look, disabled = false, children }) {
  const task = useTask(() => run().catch((error) => latest.set({ text: error.message, failed: true })));
  return html`<button type="button" class=${look} disabled=${disabled} aria-disabled=${String(task.busy)} onClick=${task.run}>${children}</button>`;
}

/** A failure or an offer stays until it is dismissed. */
export function Notice() {
  const notice = useStore(latest);
  useEffect(() => {
    const timer = notice && !notice.failed && !notice.next && setTimeout(() => latest.set(null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  const shown =
    notice &&
    html`
    <div class="notice ${notice.failed ? 'failed' : ''}">
      <span>${notice.text}</span>
      ${notice.next && html`<${ActionButton} run=${notice.next.run}>${notice.next.label}<//>`}
      <button aria-label=${t('dismiss')} onClick=${() => latest.set(null)}>×</button>
    </div>`;
  return html`<div class="notices" role="status">${shown}</div>`;
}
