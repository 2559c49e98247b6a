// The small pieces that every page is made of.

import { t, word } from '../core/language.js';
import { linkHere, replacePlace } from '../core/place.js';
import { html } from '../lib/preact.js';

export const Heading = ({ title, about, children }) => html`
  <header class="heading">
    <div><h1>${title}</h1>${about && html`<p class="muted">${about}</p>`}</div>
    <div class="buttons">${children}</div>
  </header>`;

export const Card = ({ title, tools, name, children }) => html`
  <section class="card ${name ?? ''}">
    ${(title || tools) && html`<header>${title && html`<h2>${title}</h2>`}${tools}</header>`}
    ${children}
  </section>`;

export const Empty = ({ title, children }) => html`<div class="empty"><strong>${title}</strong>${children}</div>`;

export const Problem = ({ error, text = error?.message }) =>
  error ? html`<p class="note critical" role="alert">${text}</p>` : null;

/** Shows children(data) once a hook of loading.js has it. The shell's banner speaks for an absent server. */
export function Loaded({ from: { data, error }, waiting, children }) {
  if (!data)
    return error
      ? html`<${Problem} error=${error} text=${error.problem} />`
      : html`<p class="loading" role="status">${waiting || t('loading')}</p>`;
  const missing = data.meta?.missing_shards;
  return html`
    <${Problem} error=${error?.code !== 'UNREACHABLE' && error} />
    ${missing && html`<p class="note warning" role="status">${t('error.missing_shards', { count: missing.length, shards: missing.join(', ') })}</p>`}
    ${children(data)}`;
}

/** One of the API's words, in a tone: critical, warning, advice or good. */
export const Badge = ({ of, tone = '' }) => html`<span class="badge ${tone}">${word(of)}</span>`;

export const Stat = ({ label, value, detail, tone = '' }) => html`
  <div class="stat ${tone}"><dt>${label}</dt><dd>${value}</dd><dd class="detail">${detail}</dd></div>`;

/** Pairs of label and value; those without a value are left out. */
export const Facts = ({ of }) => html`
  <dl class="facts">
    ${of.filter(([, value]) => value != null).map(([label, value]) => html`<dt>${label}</dt><dd>${value}</dd>`)}
  </dl>`;

/** Links of which one is current. Each option is {value, label, link}. */
export const Choices = ({ look, label, options, current }) => html`
  <nav class=${look} aria-label=${label}>
    ${options.map((each) => html`<a href=${each.link} aria-current=${each.value === current ? 'page' : null}>${each.label}</a>`)}
  </nav>`;

/** Keeps its text in the URL's parameter q. */
export const Filter = ({ label, value = '' }) => html`
  <input type="search" name="filter" placeholder=${label} aria-label=${label} value=${value}
    onInput=${(event) => replacePlace(linkHere({ q: event.target.value, page: null }))} />`;

export const Command = ({ text }) => html`<code class="command">${text}</code>`;
