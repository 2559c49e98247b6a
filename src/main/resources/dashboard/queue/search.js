// Finds messages, and shows what became of each in every group.

import { queuePath } from '../core/api.js';
import { count, messages, time } from '../core/format.js';
import { t, word } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { inBrowserZone } from '../core/moment.js';
import { go, linkHere, withQuery } from '../core/place.js';
import { html, useState } from '../lib/preact.js';
import { Badge, Card, Empty, Facts, Loaded } from '../parts/basics.js';
import { Attempts, Message, PayloadPreview } from '../parts/message.js';
import { CursorPages, PAGE_SIZE, Table } from '../parts/table.js';

const SEARCHES = ['key', 'id', 'contains', 'topic', 'since'];
const STATUSES = ['ready', 'inflight', 'retrying', 'acked', 'ignored', 'dead', 'expired', 'superseded', 'skipped'];
const TONES = { acked: 'good', inflight: 'advice', retrying: 'warning', dead: 'critical' };

export function Search({ queue, progress, query }) {
  const { q = '', status = '', cursor } = query;
  const by = SEARCHES.includes(query.by) ? query.by : 'key';
  const filter = {
    [by]: by === 'since' ? inBrowserZone(q) : q,
    status,
    group: status && progress?.group,
    limit: PAGE_SIZE,
    cursor,
  };
  const found = useGet(
    withQuery(`${queuePath(queue)}/messages`, filter),
    q && (by === 'key' || by === 'id') ? 3000 : undefined,
  );
  const statusOf = (message) => message.groups[progress?.group]?.status;
  const columns = [
    {
      label: t('message.payload'),
      look: 'text',
      cell: (message) => html`<${PayloadPreview} message=${message} /><small>${message.topic}</small>`,
    },
    { label: t('message.key'), look: 'wraps', cell: (message) => message.key },
    {
      label: t('column.status'),
      cell: (message) =>
        statusOf(message) && html`<${Badge} of=${statusOf(message)} tone=${TONES[statusOf(message)]} />`,
    },
    { label: t('message.offset'), look: 'number', cell: (message) => count(message.offset) },
    { label: t('message.received'), look: 'number', cell: (message) => time(message.received_at) },
  ];
  const details = (message) => html`<${Message} message=${message}>${Object.entries(message.groups).map(Fate)}<//>`;
  return html`
    <${Card} name="messages" tools=${html`<${SearchForm} key="${by} ${q} ${status}" initial=${{ by, q, status }} />`}>
      <${Loaded} from=${found}>${({ data, meta }) => html`
        ${meta.gone > 0 && html`<p class="note">${t('search.gone', { messages: messages(meta.gone) })}</p>`}
        <${Table} columns=${columns} rows=${data} keyOf=${(message) => message.id} details=${details}
          empty=${html`<${Empty} title=${t(meta.hasnext ? 'search.none_yet' : 'search.none')} />`} />
        <${CursorPages} meta=${meta} query=${query} />`}
      <//>
    <//>`;
}

function SearchForm({ initial }) {
  const [search, setSearch] = useState(initial);
  const bind = (name) => ({
    name,
    value: search[name],
    onInput: (event) => setSearch({ ...search, [name]: event.target.value }),
  });
  function submit(event) {
    event.preventDefault();
    go(linkHere({ ...search, q: search.q.trim(), cursor: null }));
  }
  return html`
    <form class="buttons finder" role="search" onSubmit=${submit}>
      <select aria-label=${t('search.by')} ...${bind('by')}>${SEARCHES.map((by) => html`<option value=${by}>${t(`search.${by}`)}</option>`)}</select>
      <input type="search" aria-label=${t(`search.${search.by}`)} placeholder=${t(`search.${search.by}_hint`)} ...${bind('q')} />
      <select aria-label=${t('column.status')} ...${bind('status')}>
        <option value="">${t('search.any_status')}</option>
        ${STATUSES.map((status) => html`<option value=${status}>${word(status)}</option>`)}
      </select>
      <button class="primary">${t('search.action')}</button>
    </form>`;
}

function Fate([group, fate]) {
  const facts = [
    [t('search.held_by'), fate.key_limited ? t('search.key_limit') : null],
    [t('column.attempts'), fate.attempts || null],
    [t('column.consumer'), fate.consumer],
    [t('search.lease_until'), fate.lease_until && time(fate.lease_until)],
    [t('search.next_attempt'), fate.next_attempt_at && time(fate.next_attempt_at)],
  ];
  return html`
    <div class="fate">
      <h3>@${group} <${Badge} of=${fate.status} tone=${TONES[fate.status]} /></h3>
      <${Facts} of=${facts} />
      <${Attempts} history=${fate.history} />
    </div>`;
}
