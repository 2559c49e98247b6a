// The bans in force, as a tab of the page of clients.

import { change } from '../core/api.js';
import { time } from '../core/format.js';
import { t, word } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { withQuery } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { Fields } from '../forms/fields.js';
import { useForm } from '../forms/form.js';
import { html } from '../lib/preact.js';
import { Card, Empty, Loaded } from '../parts/basics.js';
import { confirm, Dialog, openDialog } from '../parts/dialog.js';
import { ActionButton, announce } from '../parts/notice.js';
import { NumberedPages, PAGE_SIZE, Table } from '../parts/table.js';

const FIELDS = [
  { path: 'as', name: 'ban.as', kind: 'choice', choices: ['clientid', 'username', 'peerhost'] },
  { path: 'who', name: 'ban.who', kind: 'text', required: true },
  { path: 'until', name: 'ban.until', kind: 'moment', fallback: 'infinity' },
  { path: 'reason', name: 'ban.reason', kind: 'text' },
];

function BanDialog({ clientid }) {
  const form = useForm(FIELDS, { who: clientid });
  async function ban({ until = 'infinity' }, { as, who, reason }) {
    await change('POST', '/banned', { as, who, until, reason });
    announce(t('bans.done', { name: who }));
  }
  return html`
    <${Dialog} title=${t('bans.new')} action=${t('bans.ban')} danger submit=${() => form.submit(ban)}>
      <${Fields} fields=${FIELDS} form=${form} />
      <p class="consequence">${t('bans.consequence')}</p>
    <//>`;
}

export const openBan = (clientid) => openDialog(html`<${BanDialog} clientid=${clientid} />`);

async function lift({ as, who: name }) {
  if (
    !(await confirm({
      title: t('bans.lift_title', { name }),
      consequence: t('bans.lift_consequence'),
      action: t('bans.lift'),
      danger: false,
    }))
  )
    return;
  await change('DELETE', withQuery(`/banned/${as}`, { who: name }));
  announce(t('bans.lifted', { name }));
}

const LiftButton = (ban) => html`<${ActionButton} look="quiet" run=${() => lift(ban)}>${t('bans.lift')}<//>`;

export function Bans({ q, page }) {
  const bans = useGet(withQuery('/banned', { page, limit: PAGE_SIZE, like: q }), 5000);
  const columns = [
    { label: t('field.ban.who'), look: 'name', cell: (ban) => html`${ban.who}<small>${word(ban.as)}</small>` },
    { label: t('column.reason'), look: 'wraps', cell: (ban) => ban.reason },
    { label: t('column.actor'), look: 'wraps', cell: (ban) => ban.by },
    { label: t('column.since'), look: 'number', cell: (ban) => time(ban.at) },
    {
      label: t('field.ban.until'),
      look: 'number',
      cell: (ban) => (ban.until === 'infinity' ? t('bans.no_end') : time(ban.until)),
    },
    ...(mayChange() ? [{ label: '', look: 'controls', cell: LiftButton }] : []),
  ];
  const tools = mayChange() && html`<button onClick=${() => openBan()}>${t('bans.new')}</button>`;
  const empty = html`<${Empty} title=${t(q ? 'search.none' : 'bans.empty')} />`;
  return html`
    <${Card} name="bans" title=${t('clients.bans')} tools=${tools}>
      <${Loaded} from=${bans}>${({ data, meta }) => html`
        <${Table} columns=${columns} rows=${data} keyOf=${(ban) => `${ban.as} ${ban.who}`} empty=${empty} />
        <${NumberedPages} page=${page} total=${meta.count} />`}
      <//>
    <//>`;
}
