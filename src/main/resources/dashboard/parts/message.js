// One message in full. Everything in it is a sender's or a worker's text.

import { count, time } from '../core/format.js';
import { t } from '../core/language.js';
import { html } from '../lib/preact.js';
import { Facts } from './basics.js';
import { Failure } from './failure.js';

const PREVIEW_CHARS = 200;
const MAX_CHARS = 100_000;

export const PayloadPreview = ({ message }) =>
  html`<code class="preview">${message.payload.slice(0, PREVIEW_CHARS)}</code>`;

export function Message({ message, children }) {
  const facts = [
    [t('message.id'), message.id],
    [t('message.offset'), message.offset == null ? null : count(message.offset)],
    [t('message.topic'), message.topic],
    [t('message.key'), message.key],
    [t('message.priority'), message.priority],
    [t('message.tenant'), message.tenant],
    [t('message.dedupe_id'), message.dedupe_id],
    [t('message.client'), message.clientid],
    [t('message.received'), message.received_at && time(message.received_at)],
    [t('message.event_time'), message.event_time === message.received_at ? null : time(message.event_time)],
    ...Object.entries(message.user_properties).map(([name, value]) => [name, String(value)]),
  ];
  return html`
    <div class="message">
      <${Facts} of=${facts} />
      <div>
        <h3>${message.payload_encoding === 'base64' ? t('message.payload_base64') : t('message.payload')}</h3>
        <pre tabindex="0">${message.payload.slice(0, MAX_CHARS)}</pre>
        ${message.payload.length > MAX_CHARS && html`<p class="muted">${t('message.cut', { count: MAX_CHARS })}</p>`}
        ${children}
      </div>
    </div>`;
}

export const Attempts = ({ history }) => html`
  <ol class="attempts">
    ${history.map(
      ({ attempt, at, consumer, error }) => html`
      <li><span class="muted">${t('message.attempt', { attempt })} · ${time(at)} · ${consumer}</span><div><${Failure} text=${error} /></div></li>`,
    )}
  </ol>`;
