// Where every message went, as two sums that always balance.

import { queuePath } from '../core/api.js';
import { bytes, count, duration, messages } from '../core/format.js';
import { t, word } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { html } from '../lib/preact.js';
import { Card } from '../parts/basics.js';
import { Partitions } from './partitions.js';

const GROUP_FATES = ['acked', 'ignored', 'dead', 'expired', 'superseded', 'skipped', 'evicted', 'lag'];
const QUEUE_FATES = ['enqueued', 'filtered', 'duplicates', 'shed', 'refused'];
const queueFates = (totals) => (totals.keyless_dropped ? [...QUEUE_FATES, 'keyless_dropped'] : QUEUE_FATES);

export function Ledger({ queue, progress }) {
  const stats = useGet(`${queuePath(queue)}/stats`, null, progress).data;
  const held =
    stats &&
    t('ledger.held', {
      messages: messages(stats.messages),
      size: bytes(stats.bytes),
      span: duration(stats.retention_ms),
    });
  return html`
    <${Card} name="ledger" title=${t('ledger.title')} tools=${html`<span class="muted">${held}</span>`}>
      <${Sum} title=${t('ledger.group')} totals=${{ ...progress.totals, lag: progress.lag }} sources=${['enqueued', 'replayed']} fates=${GROUP_FATES} />
      ${stats && html`<${Sum} title=${t('ledger.queue')} totals=${stats.totals} sources=${['matched']} fates=${queueFates(stats.totals)} />`}
      ${stats?.totals.filter_errors > 0 && html`<p class="muted">${t('ledger.filter_errors', { messages: messages(stats.totals.filter_errors) })}</p>`}
      ${stats?.totals.keyless > 0 && html`<p class="muted">${t('ledger.keyless', { messages: messages(stats.totals.keyless) })}</p>`}
<//>
    <${Partitions} parts=${stats?.partitions} />`;
}

function Sum({ title, totals, sources, fates }) {
  const terms = (names, firstSign) =>
    names.map(
      (name, index) => html`
      <div class="term ${totals[name] ? '' : 'muted'}" data-sign=${index ? '+' : firstSign}><dt>${word(name)}</dt><dd>${count(totals[name])}</dd></div>`,
    );
  return html`<div class="sum"><h3>${title}</h3><dl>${terms(sources, '')}${terms(fates, '=')}</dl></div>`;
}
