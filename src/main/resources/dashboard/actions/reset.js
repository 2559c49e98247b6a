// Moves a group, with a preview before and an undo after.

import { ask, change, preview, subjectOf } from '../core/api.js';
import { messages, time } from '../core/format.js';
import { t } from '../core/language.js';
import { useAnswer } from '../core/loading.js';
import { inBrowserZone } from '../core/moment.js';
import { withQuery } from '../core/place.js';
import { Fields } from '../forms/fields.js';
import { useForm } from '../forms/form.js';
import { html, useState } from '../lib/preact.js';
import { Problem } from '../parts/basics.js';
import { confirm, Dialog, openDialog } from '../parts/dialog.js';
import { announce } from '../parts/notice.js';

const REPLAYABLE = ['acked', 'ignored', 'dead', 'expired', 'skipped'];
const isPoint = ({ target }) => ['ago', 'time', 'offset'].includes(target);
const replays = (draft) => draft.target === 'earliest' || (isPoint(draft) && draft.mode !== 'skip');
const input = (target, kind = 'text', fallback = '') => ({
  path: target,
  name: `reset.${target}`,
  kind,
  fallback,
  when: (draft) => draft.target === target,
});

const FIELDS = [
  {
    path: 'target',
    name: 'reset.target',
    kind: 'choice',
    choices: ['now', 'ago', 'time', 'offset', 'earliest', 'group'],
  },
  input('ago', 'duration', '10m'),
  input('time', 'moment', '09:15'),
  input('offset'),
  input('group'),
  { path: 'mode', name: 'reset.mode', kind: 'choice', choices: ['skip', 'replay', 'both'], when: isPoint },
  { path: 'status', name: 'reset.status', kind: 'choice', choices: ['any', ...REPLAYABLE], when: replays },
];

/** Null until the place has been typed. */
function requestOf(draft) {
  const { target } = draft;
  const text = draft[target]?.trim();
  if (text === '') return null;
  const places = {
    ago: `-${text}`.replace('--', '-'),
    time: text && inBrowserZone(text),
    offset: { offset: text },
    group: { group: text },
  };
  return {
    to: places[target] ?? target,
    mode: isPoint(draft) ? draft.mode : target === 'earliest' ? 'replay' : 'skip',
    statuses: replays(draft) && draft.status !== 'any' ? [draft.status] : undefined,
  };
}

/** Speaks only of what happens. */
function sentence(key, { skipped, replayed }) {
  const effect = (skipped && replayed && 'both') || (skipped && 'skip') || (replayed && 'replay') || 'nothing';
  return t(`${key}.${effect}`, { skipped: messages(skipped), replayed: messages(replayed) });
}

export const describeReset = (result) => sentence('reset.preview', result);

/** A reset that changed nothing has no id, and nothing to undo. */
export function announceReset(path, result) {
  const next = result.reset_id && { label: t('undo.action'), run: () => undo(path, result.reset_id) };
  announce(sentence('reset.done', result), next);
}

/** Each part of a partitioned queue counts its own offsets, so no one offset is a place in it. */
const withoutOffset = (field) => ({ ...field, choices: field.choices?.filter((each) => each !== 'offset') });

function ResetDialog({ path, partitioned }) {
  const fields = partitioned ? FIELDS.map(withoutOffset) : FIELDS;
  const form = useForm(fields, {});
  const [recounts, setRecounts] = useState(0);
  const request = form.missingUnit ? null : requestOf(form.draft);
  const count = (body) => preview('POST', `${path}/reset`, body);
  const { data, error = form.missingUnit } = useAnswer(request && { request, recounts }, () => count(request));

  /** The pin leaves out later arrivals, but someone else may have replayed earlier messages meanwhile. */
  async function submit() {
    const pinned = { ...request, ...data.pin };
    if ((await count(pinned)).skipped > data.skipped) {
      setRecounts(recounts + 1);
      return false;
    }
    return announceReset(path, await change('POST', `${path}/reset`, pinned));
  }
  const { target } = form.draft;
  const fault = error && target in form.draft ? { path: target, error } : null;
  return html`
    <${Dialog} title=${t('reset.title', { subject: subjectOf(path) })} action=${t('reset.action')} danger ready=${Boolean(data)} submit=${submit}>
      <${Fields} fields=${fields} form=${{ ...form, fault }} />
      <${Problem} error=${!fault && error} />
      ${recounts > 0 && html`<p class="note warning" role="alert">${t('reset.risen')}</p>`}
      ${!error && html`<output class="note consequence">${data ? describeReset(data) : request ? t('reset.counting') : t('reset.incomplete')}</output>`}
    <//>`;
}

export const openReset = (path, partitioned) =>
  openDialog(html`<${ResetDialog} path=${path} partitioned=${partitioned} />`);

async function undo(path, resetId) {
  const { restored, gone } = await change('POST', `${path}/undo?reset_id=${resetId}`);
  announce(t(gone ? 'undo.done_partly' : 'undo.done', { restored: messages(restored), gone: messages(gone) }));
}

/** Says whose reset that is, since it may be another operator's. */
export async function undoLastReset(path, { queue, group, reset_id: resetId }) {
  const { data: resets } = await ask('GET', withQuery('/audit', { queue, action: 'reset' }));
  const last = resets.find((entry) => entry.group === group && entry.detail.skipped + entry.detail.replayed > 0);
  const whose =
    last && t('undo.whose', { actor: last.actor, time: time(last.at), effect: sentence('reset.done', last.detail) });
  const consequence = html`${t('undo.consequence')}<strong>${whose}</strong>`;
  if (
    await confirm({
      title: t('undo.title', { subject: subjectOf(path) }),
      consequence,
      action: t('undo.action'),
      danger: false,
    })
  )
    await undo(path, resetId);
}
