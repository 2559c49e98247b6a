// The text of a failure. It is stored as it was reported, in English, so a Chinese page names the usual causes above it.

import { inChinese, t } from '../core/language.js';
import { SETTINGS } from '../forms/settings.js';
import { html } from '../lib/preact.js';

const KNOWN = SETTINGS.failures.map(({ pattern, chinese }) => ({ pattern: new RegExp(pattern, 'i'), chinese }));

export function Failure({ text }) {
  const known = inChinese() && KNOWN.find(({ pattern }) => pattern.test(text));
  return known ? html`${known.chinese}<small lang="en">${text}</small>` : text;
}

/** A sentence for engineers that exists only in English. A Chinese page folds it away. */
export const Technical = ({ text }) =>
  text &&
  (inChinese()
    ? html`<details class="technical"><summary>${t('failure.technical')}</summary><small lang="en">${text}</small></details>`
    : html`<small>${text}</small>`);
