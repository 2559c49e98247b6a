// What a form holds, and the JSON merge patch that it amounts to. The server checks the values.
//
// A field is {path, kind, name, label, hint, choices, fallback, required, fixed, when, warning, alsoSets, sentAs}. Its kind is
// text, expression, number, duration, size, durations, moment, pairs (a=1, b=2), choice, choices, switch, or feature: a switch
// for the fields below its path. sentAs is the end of its path in the API, where that differs.
import { SIZE_UNITS, TIME_UNITS } from '../core/format.js';
import { inBrowserZone } from '../core/moment.js';

const isSwitch = ({ kind }) => kind === 'switch' || kind === 'feature';
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const valueAt = (object, path) => path.split('.').reduce((inner, name) => inner?.[name], object);
const nest = (path, value) => path.split('.').reduceRight((inner, name) => ({ [name]: inner }), value);

/** The shortest exact spelling, as the server reads it. */
function spell(amount, units, smallest) {
  if (typeof amount !== 'number') return amount;
  const [unit, size] = units.find(([, each]) => amount > 0 && amount % each === 0) ?? [smallest, 1];
  return `${amount / size}${unit}`;
}

export const spellDuration = (ms) => spell(ms, TIME_UNITS, 'ms');

function shown(field, value) {
  if (isSwitch(field)) return Boolean(value ?? String(field.fallback) === 'true');
  if (field.kind === 'choice') return String(value ?? field.fallback ?? field.choices[0]);
  if (field.kind === 'choices')
    return field.choices.filter((each) => (value ?? field.fallback.split(',')).includes(each)).join();
  if (value == null || value === 'infinity' || value === 'auto') return '';
  if (field.kind === 'durations') return value.map(spellDuration).join(', ');
  if (field.kind === 'pairs')
    return Object.entries(value)
      .map((pair) => pair.join('='))
      .join(', ');
  if (field.kind === 'duration') return spellDuration(value);
  return field.kind === 'size' ? spell(value, SIZE_UNITS, 'B') : String(value);
}

const pairsOf = (text) =>
  text
    .split(/[,，]/)
    .filter((pair) => pair.trim())
    .map((pair) => pair.split(/=(?=[^=]*$)/).map((part) => part.trim()));

/** The pairs that changed. A patch merges, so a name that was taken out must be sent as null. */
function pairsPatch(input, before) {
  const [now, was] = [input, before].map((text) => new Map(pairsOf(text).map(([name, value = '']) => [name, value])));
  const changed = [...was.keys(), ...now.keys()].filter((name) => now.get(name) !== was.get(name));
  return Object.fromEntries(changed.map((name) => [name, now.get(name) ?? null]));
}

/** The number that lacks its unit, if one does. The API would read it as milliseconds or bytes. */
export function bareNumber({ kind }, input) {
  // Among moments, a number of ten digits or more is an epoch time.
  const pattern = { duration: /^-?\d+$/, durations: /^\d+$/, size: /^\d+$/, moment: /^-\d+$|^\d{1,9}$/ }[kind];
  return (
    pattern &&
    input
      .split(/[,，]/)
      .map((part) => part.trim())
      .find((part) => pattern.test(part) && Number(part) !== 0)
  );
}

/** Null restores a default. */
function sent(field, input, before) {
  if (field.kind === 'feature') return input && {};
  if (field.kind === 'switch') return input;
  if (field.kind === 'choices') return input.split(',').filter(Boolean);
  const text = input.trim();
  if (text === '') return null;
  if (field.kind === 'moment') return inBrowserZone(text);
  if (field.kind === 'pairs') return pairsPatch(text, before);
  if (field.kind === 'number' && /^\d{1,15}(\.\d+)?$/.test(text)) return Number(text);
  return field.kind === 'durations' ? text.split(/[,，]/).map((step) => step.trim()) : text;
}

/** Each field's input, by path. */
export const draftOf = (fields, object) =>
  Object.fromEntries(fields.map((field) => [field.path, shown(field, valueAt(object, field.path))]));

export const isShown = (field, draft) =>
  draft[field.path.split('.').slice(0, -1).join('.')] !== false && (field.when?.(draft) ?? true);

export const editedOf = (fields, draft, before) =>
  fields.filter((field) => isShown(field, draft) && draft[field.path] !== before[field.path]);

/** Holds only what the user changed, so that it undoes nobody else's edit. */
export function patchOf(fields, draft, before) {
  return editedOf(fields, draft, before).reduce(
    (patch, field) => merge(patch, nest(field.path, sent(field, draft[field.path], before[field.path]))),
    {},
  );
}

/** Keeps nulls, which the server reads as "the default". */
export function merge(target, patch) {
  if (!isObject(patch)) return patch;
  const merged = isObject(target) ? { ...target } : {};
  for (const [name, value] of Object.entries(patch)) merged[name] = merge(merged[name], value);
  return merged;
}
