// Who changed what.

import { time } from '../core/format.js';
import { optional, t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { queueLink, withQuery } from '../core/place.js';
import { html } from '../lib/preact.js';
import { Card, Empty, Loaded } from './basics.js';
import { describeChange } from './change.js';
import { CursorPages, PAGE_SIZE, Table } from './table.js';

export const actionName = (entry) => optional(`audit.${entry.action}`) ?? entry.action;

export const actorName = ({ actor }) => optional(`actor.${actor}`) ?? actor;

export const Subject = ({ queue, group }) =>
  queue
    ? html`<a href=${queueLink(queue, { group })}>${queue}</a>${group && group !== 'default' && html`<span class="muted"> @${group}</span>`}`
    : null;

export const actionDetail = ({ action, detail }) => describeChange(detail, /^(edit|set)_/.test(action));

export function AuditLog({ queue, query }) {
  const log = useGet(withQuery('/audit', { queue, limit: PAGE_SIZE, cursor: query.cursor }), 5000);
  const columns = [
    { label: t('column.action'), look: 'name', cell: actionName },
    { label: t('column.time'), look: 'nowrap', cell: (entry) => time(entry.at) },
    { label: t('column.actor'), look: 'wraps', cell: actorName },
    { label: t('column.queue'), look: 'wraps', cell: Subject },
    { label: t('details'), look: 'text', cell: actionDetail },
  ];
  return html`
    <${Card} title=${t('activity.changes')}>
      <${Loaded} from=${log}>${({ data, meta }) => html`
        <${Table} columns=${columns} rows=${data} keyOf=${(entry) => entry.id} empty=${html`<${Empty} title=${t('activity.no_changes')} />`} />
        <${CursorPages} meta=${meta} query=${query} />`}
      <//>
    <//>`;
}
