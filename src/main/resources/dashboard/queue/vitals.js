// The figures that say at a glance whether a group keeps up.
import { html } from '../lib/preact.js';
import { count, duration, rate } from '../core/format.js';
import { t } from '../core/language.js';
import { Stat } from '../parts/basics.js';
import { drainTime, isBehind, oldestAge } from '../parts/progress.js';

export function Vitals({ progress }) {
  const { lag, inflight, retrying, gap, consumers, consumers_needed: needed, expires_in_ms: expiresMs, service_ms: serviceMs } = progress;
  const held = progress.key_limited;
  const net = isBehind(progress) && Math.abs(gap) >= 0.1 && t(gap > 0 ? 'vitals.gaining' : 'vitals.losing', { rate: rate(Math.abs(gap)) });
  return html`
    <dl class="card stats">
      <${Stat} label=${t('column.lag')} value=${count(lag)} detail=${t(held ? 'vitals.parts_held' : 'vitals.parts', { inflight, retrying, held })} />
      <${Stat} label=${t('column.oldest')} value=${oldestAge(progress)} detail=${expiresMs != null && t('vitals.expires', { span: duration(expiresMs) })} />
      <${Stat} label=${t('column.in')} value=${rate(progress.in_rate)} />
      <${Stat} label=${t('column.out')} value=${rate(progress.out_rate)} detail=${serviceMs > 0 && t('vitals.service', { span: duration(serviceMs) })} />
      <${Stat} label=${t('column.drain')} value=${drainTime(progress)} detail=${net} tone=${progress.growing ? 'critical' : ''} />
      <${Stat} label=${t('status.consumers')} value=${count(consumers)} detail=${needed > consumers && t('vitals.needed', { count: needed })}
        tone=${lag > 0 && consumers === 0 ? 'critical' : ''} />
    </dl>`;
}
