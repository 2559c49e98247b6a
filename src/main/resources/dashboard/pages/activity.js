// What has happened: alerts, and operators' changes.

import { time } from '../core/format.js';
import { t, translated } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { html } from '../lib/preact.js';
import { ruleName } from '../parts/alerts.js';
import { AuditLog, Subject } from '../parts/audit.js';
import { Badge, Card, Empty, Heading, Loaded } from '../parts/basics.js';
import { NumberedPages, PAGE_SIZE, pageNumber, Table } from '../parts/table.js';

export function ActivityPage({ query }) {
  const alerts = useGet('/alerts', 5000);
  const page = pageNumber(query);
  const columns = [
    { label: t('column.rule'), look: 'name', cell: ruleName },
    {
      label: t('column.status'),
      cell: ({ state, severity }) => html`<${Badge} of=${state} tone=${state === 'firing' ? severity : ''} />`,
    },
    { label: t('column.queue'), look: 'wraps', cell: Subject },
    { label: t('details'), look: 'text', cell: (alert) => translated(alert, 'summary') },
    { label: t('column.since'), look: 'number', cell: (alert) => time(alert.fired_at) },
    { label: t('word.resolved'), look: 'number', cell: (alert) => time(alert.resolved_at) },
  ];
  return html`
    <${Heading} title=${t('nav.activity')} />
    <${Card} title=${t('activity.alerts')}>
      <${Loaded} from=${alerts}>${({ data }) => html`
        <${Table} columns=${columns} rows=${data.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)} empty=${html`<${Empty} title=${t('activity.no_alerts')} />`}
          keyOf=${(alert) => alert.id} />
        <${NumberedPages} page=${page} total=${data.length} />`}
      <//>
    <//>
    <${AuditLog} query=${query} />`;
}
