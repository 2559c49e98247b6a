// A queue's groups, and their settings.

import { openEditor, openForm } from '../actions/edit.js';
import { deleteGroup } from '../actions/remove.js';
import { ask, change, groupPath, queuePath } from '../core/api.js';
import { count, rate } from '../core/format.js';
import { t } from '../core/language.js';
import { queueLink } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { folded } from '../forms/fields.js';
import { groupSections, IDENTITY } from '../forms/group-fields.js';
import { html } from '../lib/preact.js';
import { Card, Empty } from '../parts/basics.js';
import { ActionButton } from '../parts/notice.js';
import { drainTime, Holds, liveConsumers, oldestAge } from '../parts/progress.js';
import { Table } from '../parts/table.js';

export function Groups({ queue, groups }) {
  const columns = [
    {
      label: t('column.group'),
      look: 'name',
      cell: (row) =>
        html`<a href=${queueLink(queue, { group: row.group })}>${row.group}</a> <${Holds} progress=${row} />`,
    },
    { label: t('column.lag'), look: 'number strong', cell: (row) => count(row.lag) },
    { label: t('column.oldest'), look: 'number', cell: oldestAge },
    { label: t('column.out'), look: 'number', cell: (row) => rate(row.out_rate) },
    { label: t('column.drain'), look: 'number', cell: drainTime },
    { label: t('status.consumers'), look: 'number', cell: (row) => count(liveConsumers(row)) },
    { label: t('tab.dead'), look: 'number', cell: (row) => count(row.dead_letters) },
    ...(mayChange() ? [{ label: '', look: 'controls', cell: Buttons }] : []),
  ];
  const tools = html`
    <span class="muted">${t('group.about')}</span>
    ${mayChange() && html`<button onClick=${() => createGroup(queue)}>${t('group.new')}</button>`}`;
  return html`
    <${Card} tools=${tools}>
      <${Table} columns=${columns} rows=${groups} keyOf=${(row) => row.group} empty=${html`<${Empty} title=${t('queue.no_groups')} />`} />
    <//>`;
}

const Buttons = (row) => html`
  <${ActionButton} look="quiet" run=${() => editGroup(row)}>${t('edit')}<//>
  <${ActionButton} look="quiet" run=${() => deleteGroup(row)}>${t('delete')}<//>`;

function createGroup(queue) {
  openForm({
    title: t('group.new'),
    action: t('create'),
    sections: [{ fields: IDENTITY }, ...folded(groupSections({}))],
    object: {},
    save: (group) => change('POST', `${queuePath(queue)}/groups`, group),
  });
}

async function editGroup({ queue, group }) {
  const path = groupPath(queue, group);
  const spec = await ask('GET', path);
  openEditor(`${queue}@${group}`, path, spec, groupSections(spec));
}
