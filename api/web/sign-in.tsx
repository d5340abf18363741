import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../model/errors.ts';
import { Problem } from '../problem.ts';
import type { Caller, SignInMethods } from '../schemas.ts';
import { forgetDrafts } from './drafts.ts';
import { get, hasToken, keepToken, post, session } from './http.ts';
import { useLive } from './live.ts';
import { Title, Trouble } from './parts.tsx';

interface Props {
  children: (me: Caller, signOut?: () => void) => ComponentChildren;
}

/** Draws its children once the server knows the caller. The address stays, so a link survives. */
export function SignedIn({ children: draw }: Props) {
  const methods = useLive<SignInMethods>('auth/methods', { isFinal: () => true });
  const [state, setState] = useState<{ me?: Caller; error?: string }>();

  const identify = async () => {
    try {
      setState({ me: await get<Caller>('v1/me') });
    } catch (error) {
      const unknown = error instanceof Problem && error.status === 401;
      setState({ error: unknown && !hasToken() ? undefined : messageOf(error) });
      if (unknown) keepToken(undefined);
    }
  };
  useEffect(() => {
    const expire = () => setState((old) => (old?.me ? { error: 'Sign in again to go on.' } : old));
    session.addEventListener('signed-out', expire);
    void identify();
    return () => session.removeEventListener('signed-out', expire);
  }, []);

  const signOut = () => {
    keepToken(undefined);
    forgetDrafts();
    post('auth/sign-out').then(
      () => setState({}),
      (error: unknown) => setState({ error: `You may still be signed in. ${messageOf(error)}` }),
    );
  };
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const token = (new FormData(event.target as HTMLFormElement).get('token') as string).trim();
    if (!/^[!-~]+$/.test(token)) return setState({ error: 'A token is ASCII, with no spaces.' });
    keepToken(token);
    return void identify();
  };

  if (!methods.data) return <Trouble live={methods} />;
  if (!state) return null;
  const { required, issuers } = methods.data;
  if (state.me) return <>{draw(state.me, required ? signOut : undefined)}</>;
  const leaveFor = (url: string) => {
    keepToken(undefined);
    location.assign(`${url}&to=${encodeURIComponent(location.hash.slice(1))}`);
  };
  return (
    <main class="card sign-in">
      <img src="assets/icon.svg" alt="" />
      <Title text="Sign in" />
      {state.error && (
        <p class="notice" data-state="failed" role="alert">
          {state.error}
        </p>
      )}
      {issuers.map(({ name, url }) => (
        <button key={name} class="primary" onClick={() => leaveFor(url)}>
          Sign in with {name}
        </button>
      ))}
      <form onSubmit={submit}>
        <label>
          Token <input name="token" type="password" autocomplete="off" required />
        </label>
        <button class={issuers.length > 0 ? '' : 'primary'}>Use token</button>
      </form>
    </main>
  );
}
