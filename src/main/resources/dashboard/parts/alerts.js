import { time } from '../core/format.js';
import { optional, t, translated } from '../core/language.js';
import { html } from '../lib/preact.js';
import { Subject } from './audit.js';
import { Badge } from './basics.js';

/** More would push the queues off the screen. */
const MAX_SHOWN = 3;

/** The built-in rules have names of their own; a user's goes by what the config file calls it. */
export const ruleName = ({ rule }) => optional(`rule.${rule}`) ?? rule;

export function FiringAlerts({ alerts, total }) {
  if (!alerts.length) return null;
  const more = total - MAX_SHOWN;
  return html`
    <ul class="card alerts" aria-label=${t('activity.alerts')}>
      ${alerts.slice(0, MAX_SHOWN).map(
        (alert) => html`
        <li>
          <${Badge} of="firing" tone=${alert.severity} />
          <span><${Subject} ...${alert} /></span>
          <span class="summary">${translated(alert, 'summary')}</span>
          <span class="muted">${ruleName(alert)} · ${time(alert.fired_at)}</span>
        </li>`,
      )}
      ${more > 0 && html`<li><a href="#/activity">${t('overview.more_alerts', { count: more })}</a></li>`}
    </ul>`;
}
