// A group's dead letters, a page at a time.

import { deleteDead, redrive } from '../actions/dead.js';
import { count, time } from '../core/format.js';
import { t } from '../core/language.js';
import { useGet } from '../core/loading.js';
import { go, linkHere, withQuery } from '../core/place.js';
import { mayChange } from '../core/session.js';
import { html, useState } from '../lib/preact.js';
import { Card, Empty, Loaded } from '../parts/basics.js';
import { Failure } from '../parts/failure.js';
import { Attempts, Message, PayloadPreview } from '../parts/message.js';
import { ActionButton } from '../parts/notice.js';
import { CursorPages, PAGE_SIZE, Table } from '../parts/table.js';

export function DeadLetters({ progress, path, query }) {
  const { reason, cursor } = query;
  const letters = useGet(withQuery(`${path}/dead`, { limit: PAGE_SIZE, reason, cursor }), reason ? undefined : 10_000);
  const choice = reason ? { reason } : { all: true };
  const scope = reason ? 'matching' : 'all';
  const tools = html`
    <${ReasonFilter} key=${reason} reason=${reason} />
    ${
      mayChange() &&
      progress.dead_letters > 0 &&
      html`
      <div class="buttons">
        <${ActionButton} run=${() => deleteDead(path, choice)}>${t(`dead.delete_${scope}`)}<//>
        <${ActionButton} look="primary" run=${() => redrive(path, choice)}>${t(`dead.redrive_${scope}`)}<//>
      </div>`
    }`;
  const columns = [
    {
      label: t('column.last_error'),
      look: 'text',
      cell: (letter) => html`<span class="clamped"><${Failure} text=${letter.last_error} /></span>`,
    },
    {
      label: t('message.payload'),
      look: 'text',
      cell: (letter) => html`<${PayloadPreview} message=${letter} /><small>${letter.topic}</small>`,
    },
    { label: t('column.attempts'), look: 'number', cell: (letter) => count(letter.attempts) },
    { label: t('column.time'), look: 'number', cell: (letter) => time(letter.dead_at) },
  ];
  const details = (letter) => html`
    <${Message} message=${letter}>
      <${Attempts} history=${letter.history} />
      ${
        mayChange() &&
        html`
        <div class="buttons">
          <${ActionButton} run=${() => redrive(path, { ids: [letter.id] })}>${t('dead.redrive')}<//>
          <${ActionButton} run=${() => deleteDead(path, { ids: [letter.id] })}>${t('delete')}<//>
        </div>`
      }
    <//>`;
  const empty = (meta) =>
    meta.count
      ? html`<${Empty} title=${t(meta.hasnext ? 'search.none_yet' : 'search.none')} />`
      : html`<${Empty} title=${t('dead.empty')}><p>${t('dead.empty_hint')}</p><//>`;
  return html`
    <${Card} name="dead" tools=${tools}>
      <${Loaded} from=${letters} waiting=${reason && t('dead.searching', { count: progress.dead_letters })}>${({
        data,
        meta,
      }) => html`
        <${Table} columns=${columns} rows=${data} keyOf=${(letter) => letter.id} details=${details} empty=${empty(meta)} />
        <${CursorPages} meta=${meta} query=${query} />`}
      <//>
    <//>`;
}

/** Applies on Enter, because each search may read many letters. */
function ReasonFilter({ reason = '' }) {
  const [text, setText] = useState(reason);
  function submit(event) {
    event.preventDefault();
    go(linkHere({ reason: text.trim(), cursor: null }));
  }
  return html`
    <form class="buttons finder" onSubmit=${submit}>
      <input type="search" name="reason" placeholder=${t('dead.filter')} aria-label=${t('dead.filter')} value=${text} onInput=${(event) => setText(event.target.value)} />
      <button>${t('search.action')}</button>
    </form>`;
}
