import { ApiError } from '../core/api.js';
import { optional, t } from '../core/language.js';
import { useTask } from '../core/loading.js';
import { replacePlace } from '../core/place.js';
import { session, signInWithKey, signInWithLink, wasSignedOut } from '../core/session.js';
import { html, useEffect, useState } from '../lib/preact.js';
import { Problem } from '../parts/basics.js';
import { Brand, Preferences } from '../parts/shell.js';

const inOurWords = (error) => error && { message: optional(`sign_in.${error.code}`) ?? error.message };

/** The token, if there is one, comes from the link that the server printed. */
export function SignInPage({ token }) {
  const [credentials, setCredentials] = useState('');
  const byKey = useTask(() => {
    if (!credentials.includes(':')) throw new ApiError({ code: 'NO_COLON' });
    return signInWithKey(credentials.trim());
  });
  const byLink = useTask(async () => {
    try {
      if (!session.get()) await signInWithLink(token);
    } finally {
      replacePlace('#/');
    }
  });
  useEffect(() => {
    document.title = 'Sluice';
    if (token) byLink.run();
  }, [token]);

  if (token) return html`<p class="loading" role="status">${t('loading')}</p>`;
  return html`
    <main class="sign-in">
      <form class="card" onSubmit=${byKey.run}>
        <${Brand} />
        <h1>${t('sign_in.title')}</h1>
        ${wasSignedOut.get() && html`<p class="note warning">${t('sign_in.ended')}</p>`}
        <div class="field">
          <label for="api-key">${t('sign_in.key')}</label>
          <input id="api-key" name="api-key" type="password" placeholder="key:secret" autocomplete="current-password" autofocus
            aria-describedby="api-key-hint" value=${credentials} onInput=${(event) => setCredentials(event.target.value)} />
          <small id="api-key-hint">${t('sign_in.hint')}</small>
        </div>
        <${Problem} error=${inOurWords(byKey.error ?? byLink.error)} />
        <button class="primary" disabled=${byKey.busy}>${t('sign_in.title')}</button>
      </form>
      <div class="buttons"><${Preferences} /></div>
    </main>`;
}
