// Connected clients and offline sessions, the largest backlog first, and why clients were disconnected.

import { endSession } from '../actions/remove.js';
import { count, time } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { linkHere, withQuery } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { html } from '../lib/preact.js';
import { Badge, Card, Choices, Empty, Filter, Heading, Loaded } from '../parts/basics.js';
import { Technical } from '../parts/failure.js';
import { ActionButton } from '../parts/notice.js';
import { NumberedPages, PAGE_SIZE, pageNumber, Table } from '../parts/table.js';
import { Bans, openBan } from './bans.js';

const STATES = ['', 'connected', 'disconnected', 'disconnects', 'bans'];
const PROTOCOLS = { 3: '3.1', 4: '3.1.1', 5: '5' };

export function ClientsPage({ query }) {
  const { q, state = '' } = query;
  const options = STATES.map((value) => ({
    value,
    label: t(`clients.${value || 'all'}`),
    link: linkHere({ state: value, page: null }),
  }));
  const Tab = state === 'disconnects' ? Disconnects : state === 'bans' ? Bans : Sessions;
  return html`
    <${Heading} title=${t('nav.clients')}><${Filter} label=${t('clients.filter')} value=${q} /><//>
    <${Choices} look="tabs" label=${t('column.status')} options=${options} current=${state} />
    <${Tab} q=${q} state=${state} page=${pageNumber(query)} />`;
}

function Sessions({ q, state, page }) {
  const clients = useGet(
    withQuery('/clients', { page, limit: PAGE_SIZE, sort: 'mqueue_len', like_clientid: q, conn_state: state }),
    5000,
  );
  const columns = [
    {
      label: t('message.client'),
      look: 'name',
      cell: (client) => html`${client.clientid}<small>${client.username}</small>`,
    },
    { label: t('column.status'), cell: Status },
    {
      label: t('column.address'),
      look: 'wraps',
      cell: ({ ip_address: address, port }) => address && `${address}:${port}`,
    },
    { label: 'MQTT', cell: (client) => PROTOCOLS[client.proto_ver] },
    { label: t('column.subscriptions'), look: 'number', cell: (client) => count(client.subscriptions_cnt) },
    { label: t('clients.undelivered'), look: 'number strong', cell: (client) => count(client.undelivered_cnt) },
    { label: t('column.dropped'), look: 'number', cell: (client) => count(client.mqueue_dropped) },
    {
      label: t('column.since'),
      look: 'number',
      cell: (client) => time(client.connected ? client.connected_at : client.disconnected_at),
    },
    ...(mayChange() ? [{ label: '', look: 'controls', cell: Controls }] : []),
  ];
  const empty =
    q || state
      ? html`<${Empty} title=${t('search.none')} />`
      : html`<${Empty} title=${t('clients.empty')}><p>${t('clients.empty_hint')}</p><//>`;
  return html`
    <${Card} name="clients">
      <${Loaded} from=${clients}>${({ data, meta }) => html`
        <${Table} columns=${columns} rows=${data} keyOf=${(client) => client.clientid} empty=${empty} />
        <${NumberedPages} page=${page} total=${meta.count} />`}
      <//>
    <//>`;
}

function Disconnects({ q }) {
  const found = useGet(withQuery('/disconnects', { like: q }), 5000);
  const columns = [
    { label: t('message.client'), look: 'name', cell: (row) => row.clientid ?? t('clients.unnamed') },
    { label: t('column.address'), look: 'wraps', cell: (row) => `${row.ip_address}:${row.port}` },
    {
      label: t('clients.reason'),
      look: 'wraps',
      cell: (row) => html`${t(`disconnect.${row.reason}`)}<${Technical} text=${row.detail} />`,
    },
    { label: t('clients.when'), look: 'number', cell: (row) => time(row.at) },
  ];
  const empty = html`<${Empty} title=${t(q ? 'search.none' : 'clients.no_disconnects')} />`;
  return html`
    <${Card} name="disconnects">
      <${Loaded} from=${found}>${({ data, meta }) => html`
        <${Table} columns=${columns} rows=${data} keyOf=${(row) => `${row.clientid} ${row.ip_address}`} empty=${empty} />
        ${meta.hasnext && html`<p>${t('clients.older_disconnects')}</p>`}`}
      <//>
    <//>`;
}

const Status = ({ connected, last_disconnect: last }) => html`
  <${Badge} of=${connected ? 'online' : 'offline'} tone=${connected ? 'good' : ''} />
  ${!connected && last && html`<small>${t(`disconnect.${last.reason}`)}</small>`}`;

const Controls = (client) => html`
  <${ActionButton} look="quiet" run=${() => endSession(client)}>${t('clients.end')}<//>
  <button class="quiet" onClick=${() => openBan(client.clientid)}>${t('bans.ban')}</button>`;
