// Redrives or deletes a group's dead letters. A choice is {ids}, {reason} or {all: true}.
// Each question names the group, because a count can take so long that the user has gone to another.
import { change, preview, subjectOf } from '../core/api.js';
import { messages } from '../core/format.js';
import { t } from '../core/language.js';
import { confirm } from '../parts/dialog.js';
import { announce } from '../parts/notice.js';

export async function redrive(path, choice) {
  const { redriven: matching, pin } = await preview('POST', `${path}/dead/redrive`, choice);
  if (matching === 0) return announce(t('dead.none_to_redrive'));
  const title = t('dead.redrive_title', { subject: subjectOf(path) });
  const consequence = t('dead.redrive_consequence', { messages: messages(matching) });
  if (!choice.ids && !(await confirm({ title, consequence, action: t('dead.redrive'), danger: false }))) return;
  const { redriven } = await change('POST', `${path}/dead/redrive`, { ...choice, ...pin });
  announce(t('dead.redriven', { messages: messages(redriven) }));
}

export async function deleteDead(path, choice) {
  const { deleted: matching, pin } = await preview('DELETE', `${path}/dead`, choice);
  const consequence = t('dead.delete_consequence', { messages: messages(matching) });
  if (
    !(await confirm({ title: t('dead.delete_title', { subject: subjectOf(path) }), consequence, action: t('delete') }))
  )
    return;
  const { deleted } = await change('DELETE', `${path}/dead`, { ...choice, ...pin });
  announce(t('dead.deleted', { messages: messages(deleted) }));
}
