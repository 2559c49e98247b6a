// Who works on a group, those in trouble first.

import { count, duration, rate } from '../core/format.js';
import { t, word } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { html } from '../lib/preact.js';
import { Badge, Card, Command, Empty, Loaded } from '../parts/basics.js';
import { NumberedPages, PAGE_SIZE, pageNumber, Table } from '../parts/table.js';

const troubleFirst = (a, b) => b.stuck - a.stuck || b.benched - a.benched || a.consumer.localeCompare(b.consumer);

export function Consumers({ queue, progress, path, query }) {
  const consumers = useGet(`${path}/consumers`, 3000);
  const page = pageNumber(query);
  const columns = [
    { label: t('column.consumer'), look: 'name', cell: Name },
    { label: t('column.rate'), look: 'number', cell: (each) => rate(each.rate) },
    { label: t('column.latency'), look: 'number', cell: (each) => duration(each.latency_ms || null) },
    { label: t('word.inflight'), look: 'number', cell: (each) => t('status.of_window', each) },
    { label: t('column.oldest_delivery'), look: 'number', cell: (each) => duration(each.oldest_delivery_age_ms) },
    { label: t('column.settled'), look: 'number', cell: (each) => count(each.settled) },
    { label: t('column.failures'), look: 'number', cell: (each) => count(each.failed) },
  ];
  const empty = html`
    <${Empty} title=${t('status.no_consumers')}>
      <p>${t('status.no_consumers_hint')}</p>
      <${Command} text="$queue/${queue}${progress.group === 'default' ? '' : `@${progress.group}`}" />
    <//>`;
  return html`
    <${Card} name="consumers" title=${t('status.consumers')}>
      <${Loaded} from=${consumers}>${({ data }) => html`
        <${Table} columns=${columns} rows=${[...data].sort(troubleFirst).slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)} empty=${empty}
          keyOf=${(each) => `${each.type} ${each.consumer} ${each.since}`} toneOf=${(each) => (each.stuck ? 'critical' : '')} />
        <${NumberedPages} page=${page} total=${data.length} />`}
      <//>
    <//>`;
}

const Name = ({ consumer, type, address, stuck, benched, gone }) => html`
  ${consumer} ${stuck && html`<${Badge} of="stuck" tone="critical" />`}${benched && html`<${Badge} of="benched" tone="warning" />`}
  ${gone && html`<${Badge} of="gone" tone="warning" />`}
  <small>${word(type)} · ${address}</small>`;
