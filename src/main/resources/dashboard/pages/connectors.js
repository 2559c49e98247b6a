// Sources and sinks. They are set in the config file, so this page only shows them.

import { count, time } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { queueLink } from '../core/place.js';
import { nameLabel } from '../forms/settings.js';
import { html } from '../lib/preact.js';
import { Badge, Card, Command, Empty, Heading, Loaded } from '../parts/basics.js';
import { Failure } from '../parts/failure.js';
import { Table } from '../parts/table.js';

const MAX_GROUPS = 10;

const toneOf = ({ state }) => ({ up: 'good', connecting: 'warning', throttled: 'warning' })[state] ?? 'critical';
const number = (label, value) => ({ label: t(label), look: 'number', cell: (row) => count(value(row)) });
const total = (counts) => Object.values(counts).reduce((sum, each) => sum + each, 0);

function GroupLink(name) {
  const [queue, group] = name.split('@');
  return html`<div><a href=${queueLink(queue, { group })}>${name}</a></div>`;
}

const GroupLinks = (names) => html`
  ${names.slice(0, MAX_GROUPS).map(GroupLink)}
  ${names.length > MAX_GROUPS && html`<small>${t('connectors.more_groups', { count: names.length - MAX_GROUPS })}</small>`}`;

export function ConnectorsPage() {
  const sourceColumns = [
    { label: t('column.last_message'), look: 'nowrap', cell: (source) => time(source.last_received_at) },
    number('column.received', (source) => source.received),
    number('column.unmatched', (source) => source.unmatched),
    number('column.rejected', (source) => total(source.rejected)),
  ];
  const sinkColumns = [
    { label: t('tab.groups'), look: 'wraps', cell: (sink) => GroupLinks(sink.groups) },
    number('column.written', (sink) => sink.totals.written),
    number('column.failures', (sink) => sink.totals.failed),
    number('column.rejected', (sink) => sink.totals.rejected),
  ];
  return html`
    <${Heading} title=${t('nav.connectors')} about=${t('connectors.about')} />
    <${Connectors} kind="sources" counts=${sourceColumns} example=${'sources.mqtt.plant { server = "tcp://127.0.0.1:1884", filters = ["device/#"] }'} />
    <${Connectors} kind="sinks" counts=${sinkColumns} example=${'sinks.gateway { type = http, url = "http://127.0.0.1:9000/send" }'} />`;
}

function Connectors({ kind, counts, example }) {
  const rows = useGet(`/${kind}`, 3000);
  const columns = [
    {
      label: nameLabel(),
      look: 'name',
      cell: (row) => html`${row.name}<small>${row.type} · ${row.address ?? row.target}</small>`,
    },
    {
      label: t('column.status'),
      look: 'nowrap',
      cell: (row) => html`<${Badge} of=${row.state} tone=${toneOf(row)} /><small>${time(row.since)}</small>`,
    },
    ...counts,
    {
      label: t('column.last_error'),
      look: 'text',
      cell: (row) =>
        row.last_error && html`<${Failure} text=${row.last_error} /><small>${time(row.last_error_at)}</small>`,
    },
  ];
  const empty = html`<${Empty} title=${t(`connectors.no_${kind}`)}><p>${t(`connectors.no_${kind}_hint`)}</p><${Command} text=${example} /><//>`;
  return html`
    <${Card} name=${kind} title=${t(`connectors.${kind}`)}>
      <${Loaded} from=${rows}>${({ data }) => html`<${Table} columns=${columns} rows=${data} keyOf=${(row) => `${row.type} ${row.name}`} empty=${empty} />`}<//>
    <//>`;
}
