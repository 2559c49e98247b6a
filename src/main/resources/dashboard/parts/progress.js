// How a group's progress reads, alike on the overview and on its queue's page.

import { duration, NONE } from '../core/format.js';
import { t, word } from '../core/language.js';
import { html } from '../lib/preact.js';
import { Badge } from './basics.js';

const PASSING_MS = 5000;

/** Just after a change, more may go out than comes in before the server can say for how long. Less than this is noise. */
const UNCLEAR_SHARE = 0.1;

/** A healthy group has some lag at most instants: the messages that are passing through it. */
export const isBehind = ({ lag, growing, consumers, paused, oldest_age_ms: oldestMs, service_ms: serviceMs }) =>
  lag > 0 && (growing || paused || consumers === 0 || oldestMs > PASSING_MS + 2 * serviceMs);

export function drainTime(progress) {
  if (!isBehind(progress)) return progress.out_rate > 0 ? t('drain.keeping_up') : NONE;
  if (progress.drain_eta_ms != null) return duration(progress.drain_eta_ms);
  if (progress.gap < -UNCLEAR_SHARE * progress.in_rate) return t('drain.measuring');
  return progress.growing ? t('drain.growing') : t('drain.steady');
}

export const oldestAge = (progress) => (progress.lag ? duration(progress.oldest_age_ms) : NONE);

/** A puller that has stopped asking is still listed for a while. */
export const liveConsumers = ({ consumers, consumers_gone: gone }) => consumers - gone;

/** Whatever holds deliveries back on purpose, and the autopilot's cures. */
export const Holds = ({ progress: { paused, breaker, cures = [] } }) => html`
  ${cures.length > 0 && html`<span class="badge advice">${t('autopilot.badge', { cures: cures.map(word).join(', ') })}</span>`}
  ${paused && html`<${Badge} of="paused" tone="warning" />`}
  ${(breaker === 'open' || breaker === 'half_open') && html`<${Badge} of="breaker_${breaker}" tone="critical" />`}`;
