// The text of a failure. It is stored as it was reported, in English, so a Chinese page names the usual causes above it.

import { inChinese, t } from '../core/language.js';
import { html } from '../lib/preact.js';

const CAUSES = Object.entries({
  refused: /connection refused/i,
  unknown_host: /unknown host|failed to resolve/i,
  no_route: /no route to host|network is unreachable/i,
  no_outcome: /^no outcome within the ack_timeout/,
  timeout: /no answer within|stopped answering|(connect|connection|read) timed out/i,
  consumer_lost: /^the consumer's connection was lost/,
  closed: /connection (was )?(reset|closed)|(closed|ended) the connection|broken pipe/i,
  certificate: /PKIX|certification path|subject alternative|SSLHandshake/i,
  broker_refused: /the broker refused/i,
  session_lost: /^The broker no longer had the session/,
  too_large: /^too large: it needs/,
  no_reason: /, with no reason given$/,
  http_status: /^HTTP [\d*]+/,
});

export function Failure({ text }) {
  const [cause] = (inChinese() && CAUSES.find(([, pattern]) => pattern.test(text))) || [];
  return cause ? html`${t(`failure.${cause}`)}<small lang="en">${text}</small>` : text;
}

/** A sentence for engineers that exists only in English. A Chinese page folds it away. */
export const Technical = ({ text }) =>
  text &&
  (inChinese()
    ? html`<details class="technical"><summary>${t('failure.technical')}</summary><small lang="en">${text}</small></details>`
    : html`<small>${text}</small>`);
