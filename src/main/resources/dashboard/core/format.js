// Numbers and times for people, in the chosen language. What is unknown shows as a dash.
import { language, t } from './language.js';

export const NONE = '–';
export const TIME_UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 });
export const SIZE_UNITS = Object.entries({ GB: 2 ** 30, MB: 2 ** 20, KB: 2 ** 10 });

const known = (format) => (value) => (value == null ? NONE : format(value));
const number = (value, options) => value.toLocaleString(language.get(), options);

export const count = known((value) => number(Math.round(value)));
export const compact = known((value) => number(value, { notation: 'compact', maximumSignificantDigits: 3 }));
export const decimal = known((value) => {
  if (Math.abs(value) < 1) return number(value, { maximumSignificantDigits: 2 });
  return Math.abs(value) < 100 ? number(value, { maximumFractionDigits: 1 }) : count(value);
});

/** Rounded down, so that 100% means all. */
export const percent = known((share) =>
  number(Math.floor(share * 1000 + 1e-6) / 1000, { style: 'percent', maximumFractionDigits: 1 }),
);
export const rate = known((value) => t('unit.per_second', { amount: decimal(value) }));

/** For a limit, which was set and not measured. */
export const exactRate = known((value) =>
  t('unit.per_second', { amount: number(value, { maximumSignificantDigits: 15 }) }),
);

/** The two largest units, as in 4m 12s. */
export const duration = known((ms) => {
  const index = TIME_UNITS.findIndex(([, size]) => ms >= size);
  if (index < 0) return t('unit.ms', { amount: decimal(ms) });
  if (ms < 10_000) return t('unit.s', { amount: decimal(ms / 1000) });
  const [[unit, size], smaller] = TIME_UNITS.slice(index);
  const whole = t(`unit.${unit}`, { amount: Math.floor(ms / size) });
  const rest = smaller ? Math.floor((ms % size) / smaller[1]) : 0;
  return rest ? `${whole} ${t(`unit.${smaller[0]}`, { amount: rest })}` : whole;
});

/** A span to the whole second. */
export const seconds = (ms) => duration(Math.max(1, Math.round(ms / 1000)) * 1000);

export const bytes = known((value) => {
  const [unit, size] = SIZE_UNITS.find(([, each]) => value >= each) ?? ['B', 1];
  return `${decimal(value / size)} ${unit}`;
});

/** @type {(at: number | string, timeStyle?: 'short' | 'medium') => string} */
export const clock = (at, timeStyle = 'medium') =>
  new Date(at).toLocaleTimeString(language.get(), { timeStyle, hourCycle: 'h23' });

/** In the browser's zone, with the date unless it is today. */
export const time = known((at) => {
  const date = new Date(at);
  const today = date.toDateString() === new Date().toDateString();
  return today ? clock(at) : `${date.toLocaleDateString(language.get(), { dateStyle: 'medium' })} ${clock(at)}`;
});

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The first names of a list that may hold thousands. */
export const someOf = (names, most = 20) =>
  names.length > most
    ? t('and_more', { names: names.slice(0, most).join(', '), count: names.length - most })
    : names.join(', ');

export const letters = (amount) => t('letters', { count: amount });
export const messages = (amount) => t('messages', { count: amount });
