// The messages that wait to be published, the soonest first.

import { ask, change } from '../core/api.js';
import { count, duration, messages, time } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { go, linkHere, withQuery } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { html, useState } from '../lib/preact.js';
import { Card, Command, Empty, Heading, Loaded, Stat } from '../parts/basics.js';
import { confirm, confirmCounted } from '../parts/dialog.js';
import { Technical } from '../parts/failure.js';
import { Message, PayloadPreview } from '../parts/message.js';
import { ActionButton, announce } from '../parts/notice.js';
import { CursorPages, PAGE_SIZE, Table } from '../parts/table.js';

export function ScheduledPage({ query }) {
  const { key = '', topic = '', cursor } = query;
  const totals = useGet('/scheduled/stats', 3000).data;
  // A search by topic reads the whole schedule, so it is not repeated.
  const found = useGet(
    withQuery('/scheduled', { key, topic, limit: PAGE_SIZE, cursor }),
    topic && !key ? undefined : 3000,
  );
  const columns = [
    {
      label: t('message.payload'),
      look: 'text',
      cell: (row) => html`<${PayloadPreview} message=${row} /><small>${row.topic}</small>`,
    },
    { label: t('message.key'), look: 'wraps', cell: (row) => row.key },
    { label: t('scheduled.deliver_at'), look: 'nowrap', cell: (row) => time(row.deliver_at) },
    { label: t('column.status'), look: 'wraps', cell: Due },
    ...(mayChange() ? [{ label: '', look: 'controls', cell: CancelButton }] : []),
  ];
  const cancelAll =
    mayChange() &&
    key &&
    !topic &&
    found.data?.data.length > 0 &&
    html`<${ActionButton} run=${() => cancelKey(key)}>${t('scheduled.cancel_key')}<//>`;
  const empty = (meta) =>
    meta.count > 0
      ? html`<${Empty} title=${t(meta.hasnext ? 'search.none_yet' : 'search.none')} />`
      : html`<${Empty} title=${t('scheduled.empty')}><${Command} text="sluice pub sms/reminder hello --delay 10m" /><//>`;
  return html`
    <${Heading} title=${t('nav.scheduled')} />
    <dl class="card stats">
      <${Stat} label=${t('scheduled.waiting')} value=${count(totals?.waiting)} />
      <${Stat} label=${t('scheduled.overdue')} value=${count(totals?.overdue)} tone=${totals?.overdue ? 'warning' : ''} />
      <${Stat} label=${t('scheduled.published')} value=${count(totals?.published)} />
      <${Stat} label=${t('scheduled.cancelled')} value=${count(totals?.cancelled)} />
    </dl>
    <${Card} name="scheduled" tools=${html`<${FilterForm} key="${key} ${topic}" initial=${{ key, topic }} />${cancelAll}`}>
      <${Loaded} from=${found}>${({ data, meta }) => html`
        <${Table} columns=${columns} rows=${data} keyOf=${(row) => row.id} details=${(row) => html`<${Message} message=${row} />`} empty=${empty(meta)} />
        <${CursorPages} meta=${meta} query=${query} />`}
      <//>
    <//>`;
}

function FilterForm({ initial }) {
  const [filter, setFilter] = useState(initial);
  const field = (name) => html`
    <input type="search" name=${name} aria-label=${t(`search.${name}`)} placeholder=${t(`search.${name}_hint`)} value=${filter[name]}
      onInput=${(event) => setFilter({ ...filter, [name]: event.target.value })} />`;
  function submit(event) {
    event.preventDefault();
    go(linkHere({ key: filter.key.trim(), topic: filter.topic.trim(), cursor: null }));
  }
  return html`
    <form class="buttons finder" role="search" onSubmit=${submit}>
      ${field('key')}${field('topic')}
      <button class="primary">${t('search.action')}</button>
    </form>`;
}

function Due({ deliver_at: at, refused }) {
  if (refused)
    return html`<span class="badge warning">${t('scheduled.overdue')}</span><${Technical} text=${refused} />`;
  return t('scheduled.due_in', { span: duration(Math.max(0, Date.parse(at) - Date.now())) });
}

const CancelButton = (row) =>
  !row.partly_published && html`<${ActionButton} look="quiet" run=${() => cancelOne(row)}>${t('scheduled.cancel')}<//>`;

const question = () => ({ title: t('scheduled.cancel_title'), action: t('scheduled.confirm') });

async function cancel(path) {
  const { cancelled } = await change('DELETE', path);
  announce(t('scheduled.done', { messages: messages(cancelled) }));
}

async function cancelOne({ id, topic, deliver_at: at }) {
  const consequence = t('scheduled.one_consequence', { topic, time: time(at) });
  if (await confirm({ ...question(), consequence })) await cancel(`/scheduled/${id}`);
}

async function cancelKey(key) {
  async function countAll() {
    let amount = 0;
    let cursor;
    do {
      const { data, meta } = await ask('GET', withQuery('/scheduled', { key, limit: 1000, cursor }));
      amount += data.length;
      cursor = meta.hasnext ? meta.cursor : null;
    } while (cursor);
    return { amount, consequence: t('scheduled.key_consequence', { key, messages: messages(amount) }) };
  }
  if (await confirmCounted({ ...question(), count: countAll })) await cancel(withQuery('/scheduled', { key }));
}
