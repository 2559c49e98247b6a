// What a form holds, and the JSON merge patch that it amounts to. The server checks the values.
//
// A field is {path, kind, name, label, hint, choices, fallback, required, fixed, when, warning}. Its kind is text,
// expression, number, duration, size, durations, pairs (a=1, b=2), choice, switch, or feature: a switch for the fields
// below its path.
import { SIZE_UNITS, TIME_UNITS } from '../core/format.js';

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
  if (value == null || value === 'infinity' || value === 'auto') return '';
  if (field.kind === 'durations') return value.map(spellDuration).join(', ');
  if (field.kind === 'pairs') return Object.entries(value).map((pair) => pair.join('=')).join(', ');
  if (field.kind === 'duration') return spellDuration(value);
  return field.kind === 'size' ? spell(value, SIZE_UNITS, 'B') : String(value);
}

const pairsOf = (text) =>
  text.split(/[,，]/).filter((pair) => pair.trim()).map((pair) => pair.split(/=(?=[^=]*$)/).map((part) => part.trim()));

/** A patch merges, so a name that was taken out must be sent as null. */
const pairsPatch = (input, before) =>
  Object.fromEntries([...pairsOf(before).map(([name]) => [name, null]), ...pairsOf(input).map(([name, value = '']) => [name, value])]);

/** Null restores a default. */
function sent(field, input, before) {
  if (field.kind === 'feature') return input && {};
  if (field.kind === 'switch') return input;
  const text = input.trim();
  if (text === '') return null;
  if (field.kind === 'pairs') return pairsPatch(text, before);
  if (field.kind === 'number' && /^\d{1,15}(\.\d+)?$/.test(text)) return Number(text);
  return field.kind === 'durations' ? text.split(/[,，]/).map((step) => step.trim()) : text;
}

/** Each field's input, by path. */
export const draftOf = (fields, object) =>
  Object.fromEntries(fields.map((field) => [field.path, shown(field, valueAt(object, field.path))]));

export const isShown = (field, draft) =>
  draft[field.path.split('.').slice(0, -1).join('.')] !== false && (field.when?.(draft) ?? true);

/** Holds only what the user changed, so that it undoes nobody else's edit. */
export function patchOf(fields, draft, before) {
  return fields
    .filter((field) => isShown(field, draft) && draft[field.path] !== before[field.path])
    .reduce((patch, field) => merge(patch, nest(field.path, sent(field, draft[field.path], before[field.path]))), {});
}

/** Keeps nulls, which the server reads as "the default". */
export function merge(target, patch) {
  if (!isObject(patch)) return patch;
  const merged = isObject(target) ? { ...target } : {};
  for (const [name, value] of Object.entries(patch)) merged[name] = merge(merged[name], value);
  return merged;
}
