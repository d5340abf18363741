// What a person can do to a run from its page.
import { hasEnded } from '../../../model/run-state.ts';
import type { Hold, Restore, Teardown } from '../../../model/run.ts';
import { ConfirmButton } from '../dialog.tsx';
import { post, send } from '../http.ts';
import { linkTo, Time } from '../parts.tsx';
import { scopeOfRun, useMay } from '../rights.ts';
import { go } from '../router.ts';

export function Cancel({ run, onSent }: { run: Teardown; onSent: () => void }) {
  const may = useMay();
  if (hasEnded(run.state) || !may('requester', scopeOfRun(run))) return null;
  return (
    <ConfirmButton
      label="Cancel teardown"
      style="danger"
      title={`Cancel the teardown of ${run.name}?`}
      action="Stop deleting"
      danger
      run={() => post(`v1/teardowns/${run.id}/cancel`).finally(onSent)}
    >
      <p>
        Unwind deletes nothing more on <strong>{run.cluster}</strong>, withdraws any approval that
        is waiting, and undoes its temporary edits.
      </p>
      <p>
        Nothing comes back by itself, and Kubernetes still finishes any deletion that has begun. An
        approver can restore from the snapshot afterwards.
      </p>
    </ConfirmButton>
  );
}

export function Release({ run, onSent }: { run: Hold; onSent: () => void }) {
  const may = useMay();
  const scope = { cluster: run.cluster };
  if (hasEnded(run.state) || !(may('requester', scope) || may('approver', scope))) return null;
  return (
    <ConfirmButton
      label="Release hold"
      title={`Release the hold on ${run.name}?`}
      action="Release"
      run={() => send(`v1/holds/${run.id}`, { method: 'DELETE' }).finally(onSent)}
    >
      <p>Unwind puts back the finalizers that it lifted, and starts the controller again.</p>
    </ConfirmButton>
  );
}

/** For a teardown that the server says the caller can restore. */
export function StartRestore({ run, expiresAt }: { run: Teardown; expiresAt: string }) {
  const start = async () => go(linkTo((await post<Restore>(`v1/teardowns/${run.id}/restore`)).id));
  return (
    <ConfirmButton
      label="Restore"
      title={`Restore ${run.name}?`}
      action="Restore from the snapshot"
      run={start}
    >
      <p>
        Unwind creates again, on <strong>{run.cluster}</strong>, what this teardown deleted. It
        overwrites nothing that is there now.
      </p>
      <p>
        The data on deleted volumes, and load balancers, do not come back. The restore's report
        lists whatever could not be restored.
      </p>
      <p class="muted">
        The snapshot is kept until <Time at={expiresAt} />.
      </p>
    </ConfirmButton>
  );
}
