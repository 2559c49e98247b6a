// The forms of a queue.
import { t } from '../core/language.js';
import { folded } from './fields.js';
import { inSections, SETTINGS, under } from './settings.js';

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
    warning: (draft) => isLastValue(draft) && lastValueWarning(draft.key_expression),
  },
];

const isLastValue = (draft) => draft.kind === 'lastvalue';

/** A newcomer needs four fields, and the key if the queue is to overwrite by it. The rest are folded away. */
export function newQueueSections() {
  const [retention, key] = ['data_retention_period', 'key_expression'].map((path) => under(SETTINGS.queue, path)[0]);
  const rest = (fields) =>
    fields
      .filter((field) => field !== retention)
      .map((field) => (field === key ? { ...key, when: (draft) => !isLastValue(draft) } : field));
  return [
    {
      fields: [
        ...identity(false),
        { ...retention, fallback: t('queue.retention_example') },
        { ...key, when: isLastValue },
      ],
    },
    ...folded(policySections()).map((section) => ({ ...section, fields: rest(section.fields) })),
  ];
}

/** What a queue shares with the template of auto-created queues. */
export const policySections = () => inSections(SETTINGS.queue, ['keys', 'retention', 'intake']);
