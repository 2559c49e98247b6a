// Changes the settings of a queue or a group.

import { change, preview } from '../core/api.js';
import { messages } from '../core/format.js';
import { t } from '../core/language.js';
import { fieldsOf, Sections } from '../forms/fields.js';
import { useForm } from '../forms/form.js';
import { html } from '../lib/preact.js';
import { confirmCounted, Dialog, openDialog } from '../parts/dialog.js';
import { announce } from '../parts/notice.js';

/** What the edit would cost, as {amount, consequence}. The consequence is empty if it costs nothing. */
export async function lossOf(path, patch) {
  const { waiting_lost: waiting, dead_letters_lost: dead = 0 } = await preview('PUT', path, patch);
  const sentences = [
    waiting && t('edit.loses', { messages: messages(waiting) }),
    dead && t('edit.loses_dead', { count: dead }),
    patch.shed && t('edit.sheds'),
    patch.autopilot?.allow?.some((cure) => cure === 'expire' || cure === 'shed') && t('edit.autopilot_loses'),
  ];
  return { amount: waiting + dead, consequence: sentences.filter(Boolean).join(' ') };
}

/** Asks first if messages would be lost. Gives whether the edit was made. */
export async function edit(path, patch) {
  const count = () => lossOf(path, patch);
  const first = await count();
  if (
    first.consequence &&
    !(await confirmCounted({ title: t('edit.confirm'), action: t('edit.anyway'), count, first }))
  )
    return false;
  await change('PUT', path, patch);
  announce(t('edit.done'));
  return true;
}

function FormDialog({ title, action, sections, object, save }) {
  const form = useForm(fieldsOf(sections), object);
  return html`<${Dialog} title=${title} action=${action} submit=${() => form.submit(save)}><${Sections} sections=${sections} form=${form} /><//>`;
}

/** save(patch) gets what the user changed. */
export const openForm = (settings) => openDialog(html`<${FormDialog} ...${settings} />`);

export const openEditor = (title, path, object, sections) =>
  openForm({ title, action: t('save'), sections, object, save: (patch) => edit(path, patch) });
