// The messages that wait to be published, the soonest first.
import { html, useState } from '../lib/preact.js';
import { change } from '../core/api.js';
import { count, duration, messages, time } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { go, linkHere, withQuery } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { Card, Command, Empty, Heading, Loaded, Stat } from '../parts/basics.js';
import { confirm } from '../parts/dialog.js';
import { Message, PayloadPreview } from '../parts/message.js';
import { ActionButton, announce } from '../parts/notice.js';
import { CursorPages, PAGE_SIZE, Table } from '../parts/table.js';

export function ScheduledPage({ query }) {
  const { key = '', topic = '', cursor } = query;
  const totals = useGet('/scheduled/stats', 3000).data;
  // A search by topic reads the whole schedule, so it is not repeated.
  const found = useGet(withQuery('/scheduled', { key, topic, limit: PAGE_SIZE, cursor }), topic && !key ? undefined : 3000);
  const columns = [
    { label: t('message.payload'), look: 'text', cell: (row) => html`<${PayloadPreview} message=${row} /><small>${row.topic}</small>` },
    { label: t('message.key'), look: 'wraps', cell: (row) => row.key },
    { label: t('scheduled.deliver_at'), look: 'nowrap', cell: (row) => time(row.deliver_at) },
    { label: t('column.status'), look: 'wraps', cell: Due },
    ...(mayChange() ? [{ label: '', look: 'controls', cell: CancelButton }] : []),
  ];
  const cancelAll = mayChange() && key && !topic && found.data?.data.length > 0 &&
    html`<${ActionButton} run=${() => cancelKey(key)}>${t('scheduled.cancel_key')}<//>`;
  const empty = (meta) => meta.count > 0
    ? html`<${Empty} title=${t(meta.hasnext ? 'search.none_yet' : 'search.none')} />`
    : html`<${Empty} title=${t('scheduled.empty')}><${Command} text="sluice pub sms/reminder hello --delay 10m" /><//>`;
  return html`
    <${Heading} title=${t('nav.scheduled')} />
    <dl class="card stats four">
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
  if (refused) return html`<span class="badge warning">${t('scheduled.overdue')}</span><small>${refused}</small>`;
  return t('scheduled.due_in', { span: duration(Math.max(0, Date.parse(at) - Date.now())) });
}

const CancelButton = (row) =>
  !row.partly_published && html`<${ActionButton} look="quiet" run=${() => cancelOne(row)}>${t('scheduled.cancel')}<//>`;

async function cancel(path, consequence) {
  if (!(await confirm({ title: t('scheduled.cancel_title'), consequence, action: t('scheduled.confirm') }))) return;
  const { cancelled } = await change('DELETE', path);
  announce(t('scheduled.done', { messages: messages(cancelled) }));
}

const cancelOne = ({ id, topic, deliver_at: at }) => cancel(`/scheduled/${id}`, t('scheduled.one_consequence', { topic, time: time(at) }));

const cancelKey = (key) => cancel(withQuery('/scheduled', { key }), t('scheduled.key_consequence', { key }));
