// The forms of a queue.
import { t } from '../core/language.js';
import { SETTINGS, inSections, under } from './settings.js';

export const SHEDDING = under(SETTINGS.queue, 'shed');

export const lastValueWarning = (keyExpression) =>
  ['', 'message.from'].includes(keyExpression.trim()) ? t('queue.overwrites_sender') : t('queue.overwrites_key');

export const identity = (fixed) => [
  ...['name', 'topic_filter'].map((path) => ({ ...under(SETTINGS.queue, path)[0], fixed })),
  {
    path: 'kind',
    kind: 'choice',
    choices: ['regular', 'lastvalue'],
    fixed,
    warning: (draft) => draft.kind === 'lastvalue' && lastValueWarning(draft.key_expression),
  },
];

/** What a queue shares with the template of auto-created queues. */
export const policySections = () => inSections(SETTINGS.queue, ['keys', 'retention', 'intake']);
