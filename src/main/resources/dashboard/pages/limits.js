// The rate limits that groups share, and who uses them.

import { openForm } from '../actions/edit.js';
import { ApiError, ask, change } from '../core/api.js';
import { exactRate, NONE, rate } from '../core/format.js';
import { t, word } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { mayChange } from '../core/session.js';
import { SHARED_LIMIT } from '../forms/group-fields.js';
import { SETTINGS, under } from '../forms/settings.js';
import { html } from '../lib/preact.js';
import { Subject } from '../parts/audit.js';
import { Card, Command, Empty, Heading, Loaded } from '../parts/basics.js';
import { confirm } from '../parts/dialog.js';
import { ActionButton, announce } from '../parts/notice.js';
import { Table } from '../parts/table.js';

const pathOf = (name) => `/rate_limits/${encodeURIComponent(name)}`;

function openLimit(limit) {
  async function save({ name = limit.name, rate_limit: patch = {} }) {
    // The API's call also edits, which would change a limit that the user has not seen.
    if (!limit && (await ask('GET', '/rate_limits')).data.some((each) => each.name === name))
      throw new ApiError({ code: 'NAME_TAKEN', field: 'name' });
    await change('PUT', pathOf(name), patch);
    announce(t('edit.done'));
  }
  openForm({
    title: limit?.name ?? t('limits.new'),
    action: t(limit ? 'save' : 'create'),
    sections: [{ fields: [...(limit ? [] : under(SETTINGS.queue, 'name')), ...SHARED_LIMIT] }],
    object: { rate_limit: limit },
    save,
  });
}

async function deleteLimit({ name }) {
  if (!(await confirm({ title: t('limits.delete', { name }), consequence: t('limits.unused'), action: t('delete') })))
    return;
  await change('DELETE', pathOf(name));
  announce(t('remove.done', { name }));
}

function Limit({ limit }) {
  const columns = [
    { label: t('column.group'), look: 'name', cell: Subject },
    { label: t('column.rate'), look: 'number', cell: (row) => rate(row.used_rate) },
    { label: t('limits.priority'), look: 'number', cell: (row) => row.priority ?? NONE },
    {
      label: t('column.status'),
      look: 'nowrap',
      cell: (row) => row.waiting && html`<span class="badge advice">${t('chart.waiting')}</span>`,
    },
  ];
  const tools = html`
    <span class="muted">${t('limits.used', { used: rate(limit.used_rate), rate: exactRate(limit.rate) })} · ${word(limit.algorithm)}</span>
    ${mayChange() && html`<button onClick=${() => openLimit(limit)}>${t('edit')}</button>`}
    ${mayChange() && limit.groups.length === 0 && html`<${ActionButton} run=${() => deleteLimit(limit)}>${t('delete')}<//>`}`;
  return html`
    <${Card} title=${limit.name} tools=${tools}>
      <${Table} columns=${columns} rows=${limit.groups} keyOf=${(row) => `${row.queue}@${row.group}`} empty=${html`<${Empty} title=${t('limits.unused')} />`} />
    <//>`;
}

export function LimitsPage() {
  const limits = useGet('/rate_limits', 3000);
  const none = html`<${Card}><${Empty} title=${t('limits.empty')}><${Command} text="sluice limit set provider --rate 20" /><//><//>`;
  return html`
    <${Heading} title=${t('nav.limits')} about=${t('limits.about')}>
      ${mayChange() && html`<button class="primary" onClick=${() => openLimit()}>${t('limits.new')}</button>`}
    <//>
    <${Loaded} from=${limits}>${({ data }) => (data.length === 0 ? none : data.map((limit) => html`<${Limit} key=${limit.name} limit=${limit} />`))}<//>`;
}
