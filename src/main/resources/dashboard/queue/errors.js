// A group's failures, grouped by reason.

import { count, time } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { queueLink } from '../core/place.js';
import { html } from '../lib/preact.js';
import { Card } from '../parts/basics.js';
import { Failure } from '../parts/failure.js';
import { Table } from '../parts/table.js';

export function Errors({ queue, progress, path }) {
  const errors = useGet(`${path}/errors`, 3000).data?.data ?? [];
  if (!errors.length) return null;
  const deadLink = ({ reason, dead }) =>
    dead
      ? html`<a href=${queueLink(queue, { group: progress.group, tab: 'dead', reason })}>${count(dead)}</a>`
      : count(0);
  const columns = [
    { label: t('column.reason'), look: 'text', cell: Reason },
    { label: t('column.failures'), look: 'number strong', cell: (error) => count(error.count) },
    { label: t('word.dead'), look: 'number', cell: deadLink },
    { label: t('column.first'), look: 'number', cell: (error) => time(error.first_at) },
    { label: t('column.last'), look: 'number', cell: (error) => time(error.last_at) },
  ];
  return html`<${Card} name="errors" title=${t('status.errors')}><${Table} columns=${columns} rows=${errors} keyOf=${(error) => error.reason} /><//>`;
}

const Reason = ({ reason, example }) => html`
  <${Failure} text=${reason} />${example !== reason && html`<small>${t('status.example', { example })}</small>`}`;
