// A group's backlog by priority and by tenant, for a queue that has them.

import { count, duration } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { html } from '../lib/preact.js';
import { Card, Loaded, Stat } from '../parts/basics.js';
import { Table } from '../parts/table.js';

const SHOWN_TENANTS = 10;

export const Lanes = ({ spec, progress, path }) => html`
  ${spec.priority_expression && html`<${Priorities} lags=${progress.lag_by_priority} />`}
  ${spec.tenant_expression && html`<${Tenants} path=${path} />`}`;

const Priorities = ({ lags }) => html`
  <${Card} name="priorities" title=${t('lanes.priorities')}>
    <dl class="stats">
      ${Object.entries(lags).map(([priority, lag]) => html`<${Stat} label=${t('lanes.priority', { priority })} value=${count(lag)} />`)}
    </dl>
  <//>`;

function Tenants({ path }) {
  // The server counts the whole backlog for each answer, so this asks seldom.
  const tenants = useGet(`${path}/tenants`, 10_000);
  const columns = [
    {
      label: t('message.tenant'),
      look: 'name',
      cell: ({ tenant }) => tenant || html`<span class="muted">${t('lanes.no_tenant')}</span>`,
    },
    { label: t('column.lag'), look: 'number strong', cell: (each) => count(each.lag) },
    { label: t('column.oldest'), look: 'number', cell: (each) => duration(each.oldest_age_ms) },
  ];
  const total =
    tenants.data && html`<span class="muted">${t('lanes.tenants_waiting', { count: tenants.data.meta.count })}</span>`;
  return html`
    <${Card} name="tenants" title=${t('lanes.tenants')} tools=${total}>
      <${Loaded} from=${tenants}>${({ data }) => html`
        <${Table} columns=${columns} rows=${data.slice(0, SHOWN_TENANTS)} keyOf=${(each) => each.tenant} />`}
      <//>
    <//>`;
}
