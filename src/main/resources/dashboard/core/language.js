// The words of the interface, from one file a language under strings/.
import { store } from './store.js';

async function load(code) {
  const response = await fetch(new URL(`../strings/${code}.json`, import.meta.url));
  return new Map(Object.entries(await response.json()));
}

const [english, chinese] = await Promise.all([load('en'), load('zh-CN')]);
export const inChinese = () => language.get() === 'zh-CN';
const strings = () => (inChinese() ? chinese : english);

const preferred = localStorage.getItem('sluice.language') ?? navigator.language;
export const language = store(preferred.startsWith('zh') ? 'zh-CN' : 'en');
document.documentElement.lang = language.get();

export function switchLanguage() {
  const next = inChinese() ? 'en' : 'zh-CN';
  localStorage.setItem('sluice.language', next);
  document.documentElement.lang = next;
  language.set(next);
}

/** Fills in each {name}. A string of the form "one|many" is chosen by the value count. */
export function t(key, values = {}) {
  const [one, many = one] = (strings().get(key) ?? key).split('|');
  return (values.count === 1 ? one : many).replace(/\{(\w+)\}/g, (_, name) =>
    values[name].toLocaleString(language.get()),
  );
}

/** For a string that only some things have, such as a field's hint. */
export const optional = (key) => (strings().has(key) ? t(key) : undefined);

/** One of the API's words, such as fresh_first. */
export const word = (name) => optional(`word.${name}`) ?? name;

/** A text that the server gives in both languages, as summary and summary_zh. */
export const translated = (object, field) => (inChinese() && object[`${field}_zh`]) || object[field];
