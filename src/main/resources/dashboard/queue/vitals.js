// The figures that say at a glance whether a group keeps up.

import { count, duration, percent, rate, seconds } from '../core/format.js';
import { t } from '../core/language.js';
import { html } from '../lib/preact.js';
import { Stat } from '../parts/basics.js';
import { drainTime, isBehind, liveConsumers, oldestAge } from '../parts/progress.js';

const ON_TIME_ENOUGH = 0.99;

/** A rate covers the time since it last moved to another level. */
const covering = (spanMs) =>
  spanMs > 0 && t('vitals.over', { span: spanMs < 1000 ? duration(spanMs) : seconds(spanMs) });

export function Vitals({ progress }) {
  const {
    lag,
    inflight,
    retrying,
    gap,
    consumers_needed: needed,
    expires_in_ms: expiresMs,
    service_ms: serviceMs,
  } = progress;
  const { key_limited: held, deadline_ms: deadlineMs, on_time: onTime } = progress;
  const consumers = liveConsumers(progress);
  const net =
    isBehind(progress) &&
    Math.abs(gap) >= 0.1 &&
    t(gap > 0 ? 'vitals.gaining' : 'vitals.losing', { rate: rate(Math.abs(gap)) });
  const pace =
    needed > consumers
      ? t('vitals.needed', { count: needed })
      : serviceMs > 0 && t('vitals.service', { span: duration(serviceMs) });
  return html`
    <dl class="card stats">
      <${Stat} label=${t('column.lag')} value=${count(lag)} detail=${t(held ? 'vitals.parts_held' : 'vitals.parts', { inflight, retrying, held })} />
      <${Stat} label=${t('column.oldest')} value=${oldestAge(progress)} detail=${expiresMs != null && t('vitals.expires', { span: duration(expiresMs) })} />
      ${
        deadlineMs &&
        html`
        <${Stat} label=${t('deadline.on_time')} value=${percent(onTime)} detail=${t('deadline.within', { span: duration(deadlineMs), window: seconds(progress.on_time_span_ms) })}
          tone=${onTime != null && onTime < ON_TIME_ENOUGH ? 'critical' : ''} />`
      }
      <${Stat} label=${t('column.in')} value=${rate(progress.in_rate)} detail=${covering(progress.in_rate_span_ms)} />
      <${Stat} label=${t('column.out')} value=${rate(progress.out_rate)} detail=${covering(progress.out_rate_span_ms)} />
      <${Stat} label=${t('column.drain')} value=${drainTime(progress)} detail=${net} tone=${progress.growing && gap >= 0 ? 'critical' : ''} />
      <${Stat} label=${t('status.consumers')} value=${count(consumers)} detail=${pace} tone=${lag > 0 && consumers === 0 ? 'critical' : ''} />
    </dl>`;
}
