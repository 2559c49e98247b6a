// Carries out an action that the doctor proposes, with the same care as when the user sets it up by hand.

import { change, preview } from '../core/api.js';
import { t, translated } from '../core/language.js';
import { html } from '../lib/preact.js';
import { confirmCounted } from '../parts/dialog.js';
import { announce } from '../parts/notice.js';
import { deleteDead, redrive } from './dead.js';
import { lossOf } from './edit.js';
import { announceReset, describeReset } from './reset.js';

export async function applyFix(action) {
  const { method } = action.request;
  let { body } = action.request;
  const path = action.request.path.replace(/^\/api\/v5/, '');
  const [, group, verb] = /^(\/queue\/[^/]+\/groups\/[^/]+)\/(.+)$/.exec(path) ?? [];
  if (verb === 'dead/redrive') return redrive(group, body);
  if (verb === 'dead') return deleteDead(group, body);

  async function cost() {
    if (method === 'PUT' && path.startsWith('/queue')) return lossOf(path, body);
    if (verb !== 'reset') return { amount: 0, consequence: '' };
    const counted = await preview(method, path, body);
    body = { ...body, ...counted.pin };
    return { amount: counted.skipped, consequence: describeReset(counted) };
  }
  const description = translated(action, 'description');
  const described = ({ amount, consequence }) => ({
    amount,
    consequence: html`${description}<strong>${consequence}</strong>`,
  });
  const first = await cost();
  const question = {
    title: t('fix.confirm'),
    action: t('fix.apply'),
    count: () => cost().then(described),
    first: described(first),
  };
  if ((first.consequence || action.destructive) && !(await confirmCounted(question))) return;

  const result = await change(method, path, body);
  return verb === 'reset' ? announceReset(group, result) : announce(t('fix.done', { description }));
}
