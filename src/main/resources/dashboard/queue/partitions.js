// Where the parts of a partitioned queue are, and what each holds.

import { bytes, count } from '../core/format.js';
import { t } from '../core/language.js';
import { html } from '../lib/preact.js';
import { Card } from '../parts/basics.js';
import { Table } from '../parts/table.js';

export function Partitions({ parts = [] }) {
  if (parts.length < 2) return null;
  const node = { label: t('cluster.node'), look: 'text', cell: (part) => part.node };
  const columns = [
    { label: t('partitions.place'), look: 'text', cell: ({ shard }) => t('cluster.shard', { shard }) },
    ...(parts.some((part) => part.node) ? [node] : []),
    { label: t('partitions.messages'), look: 'number', cell: (part) => count(part.messages) },
    { label: t('partitions.size'), look: 'number', cell: (part) => bytes(part.bytes) },
  ];
  return html`<${Card} name="partitions" title=${t('partitions.title')}><${Table} columns=${columns} rows=${parts} keyOf=${(part) => part.shard} /><//>`;
}
