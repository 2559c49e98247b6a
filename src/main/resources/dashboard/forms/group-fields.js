// The forms of a group.
import { inSections, SETTINGS, under } from './settings.js';

const hasRate = (draft) => draft['rate_limit.rate'] !== '';
const limitedBy = (algorithm) => (draft) => hasRate(draft) && draft['rate_limit.algorithm'] === algorithm;
const hasSink = (draft) => draft.sink !== '';

/** The fields that have an effect only beside another. */
const WHEN = {
  'rate_limit.algorithm': hasRate,
  'rate_limit.burst': limitedBy('token_bucket'),
  'rate_limit.window': limitedBy('sliding_window'),
  'batch.size': hasSink,
  'batch.linger': hasSink,
};
const FIELDS = SETTINGS.group.map((field) => ({ ...field, when: WHEN[field.path] }));

export const RATE_LIMIT = under(FIELDS, 'rate_limit');
export const SHARED_LIMIT = RATE_LIMIT.filter(({ path }) => path !== 'rate_limit' && path !== 'rate_limit.shared').map(
  (field) => ({ ...field, sentAs: field.path.replace('rate_limit.', '') }),
);
export const DEADLINE = [...under(FIELDS, 'deadline'), ...under(FIELDS, 'autopilot')];
export const ORDER = under(FIELDS, 'order');
export const EXPIRY = under(FIELDS, 'ttl');
export const IDENTITY = [...under(FIELDS, 'name'), ...under(FIELDS, 'start')];

/** A backoff is shown in the form that it has: a list, or the fields of an exponential one. */
export function groupSections(group) {
  const listed = Array.isArray(group.retry?.backoff);
  const hidden = ({ path }) => (listed ? path.startsWith('retry.backoff.') : path === 'retry.backoff');
  return inSections(
    FIELDS.filter((field) => !hidden(field)),
    ['delivery', 'failures', 'consumers'],
  );
}
