// The nodes, each shard's owner and queues, and how far its standbys are behind.

import { change } from '../core/api.js';
import { count, duration, someOf } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { mayChange } from '../core/session.js';
import { html } from '../lib/preact.js';
import { Badge, Card, Command, Empty, Heading, Loaded } from '../parts/basics.js';
import { confirm } from '../parts/dialog.js';
import { ActionButton, announce } from '../parts/notice.js';
import { Table } from '../parts/table.js';

const TONES = {
  owner: 'good',
  rebuilding: 'warning',
  draining: 'warning',
  drained: 'warning',
  isolated: 'critical',
  unreachable: 'critical',
  left: 'critical',
};
const EXAMPLE = `cluster {
  node_id = a, bind = "10.0.0.1:4370"
  secret = \${CLUSTER_SECRET}
  kafka.bootstrap_servers = "kafka1:9092"
}`;

const leftNode = (id) => ({ node_id: id, state: 'left' });

export function ClusterPage() {
  const cluster = useGet('/cluster', 3000);
  const show = ({ enabled, nodes, left, shards }) =>
    enabled
      ? html`<div class="split"><${Nodes} nodes=${[...nodes, ...left.map(leftNode)]} />${shards.map(Shard)}</div>`
      : html`<${Alone} />`;
  return html`
    <${Heading} title=${t('nav.cluster')} about=${cluster.data?.enabled && t('cluster.about')} />
    <${Loaded} from=${cluster}>${show}<//>`;
}

const Alone = () => html`
  <${Card}><${Empty} title=${t('cluster.alone')}><p>${t('cluster.alone_hint')}</p><${Command} text=${EXAMPLE} /><//><//>`;

const drainPath = (name) => `/cluster/nodes/${encodeURIComponent(name)}/drain`;

async function drain(name) {
  const question = {
    title: t('cluster.drain_title', { name }),
    consequence: t('cluster.drain_consequence'),
    action: t('cluster.drain'),
    danger: false,
  };
  if (!(await confirm(question))) return;
  await change('POST', drainPath(name));
  announce(t('cluster.drain_begun', { name }));
}

async function undoDrain(name) {
  await change('DELETE', drainPath(name));
  announce(t('cluster.drain_undone', { name }));
}

function DrainButton({ node_id: name, state }) {
  if (state === 'draining' || state === 'drained') {
    return html`<${ActionButton} look="quiet" run=${() => undoDrain(name)}>${t('cluster.undo_drain')}<//>`;
  }
  if (TONES[state] === 'critical') return null;
  return html`<${ActionButton} look="quiet" run=${() => drain(name)}>${t('cluster.drain')}<//>`;
}

function Nodes({ nodes }) {
  const columns = [
    { label: t('cluster.node'), look: 'name', cell: (node) => node.node_id },
    { label: t('column.status'), cell: ({ state }) => html`<${Badge} of=${state} tone=${TONES[state]} />` },
    { label: t('column.address'), look: 'wraps', cell: (node) => node.address },
    ...(mayChange() ? [{ label: '', look: 'controls', cell: DrainButton }] : []),
  ];
  return html`
    <${Card} name="nodes" title=${t('cluster.nodes')}>
      <${Table} columns=${columns} rows=${nodes} keyOf=${(node) => `${node.node_id} ${node.address}`} toneOf=${(node) => TONES[node.state]} />
    <//>`;
}

function Shard(shard) {
  const columns = [
    { label: t('word.standby'), look: 'strong', cell: (standby) => standby.node_id },
    { label: t('cluster.entries_behind'), look: 'number strong', cell: (standby) => count(standby.lag) },
    { label: t('cluster.time_behind'), look: 'number', cell: (standby) => duration(standby.lag_ms) },
  ];
  return html`
    <${Card} name="shard" title=${t('cluster.shard', shard)} tools=${html`<span class="muted">${t('cluster.owned', shard)}</span>`}>
      <${Table} columns=${columns} rows=${shard.standbys} keyOf=${(standby) => standby.node_id}
        empty=${html`<p class="note warning">${t('cluster.no_standby')}</p>`} />
      ${shard.queues.length > 0 && html`<p class="note">${t('cluster.queues', { names: someOf(shard.queues) })}</p>`}
    <//>`;
}
