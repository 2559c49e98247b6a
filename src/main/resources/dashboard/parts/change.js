// Puts the detail of a change, as the audit log and the autopilot give it, in the words of the forms.
import { bytes, duration, someOf } from '../core/format.js';
import { optional, t, translated, word } from '../core/language.js';
import { SETTINGS } from '../forms/settings.js';

const FIELDS = new Map([...SETTINGS.queue, ...SETTINGS.group].map((field) => [field.path, field]));

/** What leads to the settings in a template of auto-creation, or in a cure. */
const WRAPPER = /^auto_create\.(regular|lastvalue)\.|^change\./;

/** Pairs of dotted path and value. */
const flatten = (value, path) =>
  value?.constructor === Object && Object.keys(value).length > 0
    ? Object.entries(value).flatMap(([name, inner]) => flatten(inner, path ? `${path}.${name}` : name))
    : [[path, value]];

const fieldAt = (path) => FIELDS.get(path.replace(WRAPPER, '')) ?? FIELDS.get(`rate_limit.${path}`);

function label(path) {
  if (path.endsWith('_count') && optional(`detail.${path.replace(/_count$/, '')}`)) return t('detail.in_all');
  const field = fieldAt(path);
  return optional(`detail.${path}`) ?? optional(`field.${path}`) ?? (field ? translated(field, 'label') : path);
}

/** Only a setting's own choices are translated, since any other text may be a user's. */
function spell(path, value) {
  const kind = fieldAt(path)?.kind;
  if (Array.isArray(value)) return someOf(value.map((each) => spell(path, each)));
  if (value === null) return t('detail.cleared');
  if (typeof value === 'boolean' || typeof value === 'object') return t(value ? 'detail.yes' : 'detail.no');
  if (typeof value === 'number' && kind?.startsWith('duration')) return duration(value);
  if (typeof value === 'number' && kind === 'size') return bytes(value);
  if (path === 'finding') return t(`finding.${value}`);
  if (value === 'infinity') return t('unlimited');
  return kind?.startsWith('choice') || ['to', 'mode', 'statuses', 'as', 'cure'].includes(path)
    ? word(value)
    : String(value);
}

/** In an edit a null means that a setting was cleared; elsewhere it means nothing. */
export const describeChange = (detail, isEdit) =>
  flatten(detail ?? {}, '')
    .filter(([path, value]) => path && (isEdit || (value !== null && value.length !== 0)))
    .map(([path, value]) => t('detail.pair', { name: label(path), value: spell(path, value) }))
    .join(' · ');
