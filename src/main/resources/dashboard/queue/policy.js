// The levers that are pulled on a group, so that none is forgotten after the incident.

import { queuePath } from '../core/api.js';
import { duration, exactRate } from '../core/format.js';
import { t, word } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { html } from '../lib/preact.js';

/** From the list, which still answers once this group has been deleted. */
export function Policy({ queue, name, curing }) {
  const group = useGet(`${queuePath(queue)}/groups`, 10_000).data?.data.find((each) => each.name === name);
  if (!group) return null;
  const levers = [
    group.key_rate_limit &&
      t('policy.key_rate_limit', { count: group.key_rate_limit.count, span: duration(group.key_rate_limit.per) }),
    group.rate_limit.rate && t('policy.rate_limit', { rate: exactRate(group.rate_limit.rate) }),
    group.rate_limit.shared && t('policy.shared_limit', { name: group.rate_limit.shared }),
    group.autopilot && !curing && t(group.autopilot.dry_run ? 'autopilot.on_trial' : 'autopilot.on'),
    group.order !== 'oldest_first' && word(group.order),
    group.ttl !== 'infinity' && t('policy.expiry', { span: duration(group.ttl) }),
  ];
  return levers.filter(Boolean).map((lever) => html`<span class="badge advice">${lever}</span>`);
}
