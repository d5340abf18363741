// A request that a person starts, and how it failed.
import { useState } from 'preact/hooks';
import { messageOf } from '../../model/errors.ts';
import { Problem } from '../problem.ts';
import { mayHaveHappened } from './http.ts';
import { linkTo } from './parts.tsx';

/** `start` does nothing while the last work is still going, so a double click sends once. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const start = (work: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error }),
    );
  };
  return { ...state, start };
}

/** For a request that `changes` something, a lost reply is not shown as a failure. */
export function Failure({ error, changes }: { error: unknown; changes?: boolean }) {
  if (error === undefined) return null;
  const inDoubt = changes && mayHaveHappened(error);
  const { runningId, id = runningId } = error instanceof Problem ? error.extensions : {};
  return (
    <p class="notice" data-state={inDoubt ? 'warning' : 'failed'} role="alert">
      {messageOf(error)} {inDoubt && 'The request may have taken effect all the same.'}{' '}
      {id && <a href={linkTo(id)}>Open that run</a>}
    </p>
  );
}
