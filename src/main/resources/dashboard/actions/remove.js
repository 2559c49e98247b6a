// Deletes what cannot be brought back, after saying how much that is.
import { ask, change, groupPath, preview, queuePath } from '../core/api.js';
import { letters, messages } from '../core/format.js';
import { t } from '../core/language.js';
import { go, queueLink, replacePlace } from '../core/place.js';
import { confirm, confirmCounted } from '../parts/dialog.js';
import { announce } from '../parts/notice.js';

export async function deleteQueue(name) {
  async function count() {
    const { messages: held, waiting_lost: waiting, dead_letters_lost: dead } = await preview('DELETE', queuePath(name));
    const parts = { letters: letters(dead), messages: messages(Math.max(held, waiting)), waiting };
    return {
      amount: held + dead,
      consequence: t(dead ? 'remove.queue_with_letters' : 'remove.queue_consequence', parts),
    };
  }
  if (!(await confirmCounted({ title: t('remove.queue', { name }), action: t('delete'), count }))) return;
  await ask('DELETE', queuePath(name)); // not change(), which would reload the page of a queue that is gone
  go('#/');
  announce(t('remove.done', { name }));
}

export async function purgeQueue(name) {
  const lost = await preview('POST', `${queuePath(name)}/purge`, {});
  const consequence = t('remove.purge_consequence', { messages: messages(lost.purged), waiting: lost.waiting_lost });
  if (!(await confirm({ title: t('remove.purge', { name }), consequence, action: t('queue.purge') }))) return;
  const { purged } = await change('POST', `${queuePath(name)}/purge`, lost.pin);
  announce(t('remove.purged', { messages: messages(purged) }));
}

export async function deleteGroup({ queue, group: name }) {
  async function count() {
    const { lag, dead_letters: dead } = await ask('GET', `${groupPath(queue, name)}/progress`);
    return { amount: lag + dead, consequence: t('remove.group_consequence', { lag, dead }) };
  }
  if (!(await confirmCounted({ title: t('remove.group', { name }), action: t('delete'), count }))) return;
  await change('DELETE', groupPath(queue, name));
  replacePlace(queueLink(queue, { tab: 'groups' }));
  announce(t('remove.done', { name }));
}

/** The id goes in the query, because a browser would take one such as .. for a step in the path. */
export async function endSession({ clientid: name }) {
  const path = `/clients?clientid=${encodeURIComponent(name)}`;
  async function count() {
    const amount = (await ask('GET', path)).data[0]?.undelivered_cnt ?? 0;
    return { amount, consequence: t('remove.session_consequence', { messages: messages(amount) }) };
  }
  if (!(await confirmCounted({ title: t('remove.session', { name }), action: t('clients.end'), count }))) return;
  await change('DELETE', path);
  announce(t('remove.session_done', { name }));
}
