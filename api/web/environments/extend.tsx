import type { Environment } from '../../../model/environments.ts';
import type { Extension } from '../../../model/sweep/sweep.ts';
import { Confirm } from '../dialog.tsx';
import { post } from '../http.ts';
import { Time } from '../parts.tsx';

interface Props {
  environment: Environment;
  /** Also after an error, since the expiry may have moved all the same. */
  onSent: () => void;
  onExtended: (extension: Extension) => void;
  onClose: () => void;
}

export function Extend({ environment, onSent, onExtended, onClose }: Props) {
  const { name, cluster, kind, expiresAt } = environment;
  const extend = async (fields: FormData) => {
    const path = `v1/environments/${encodeURIComponent(cluster)}/${encodeURIComponent(name)}/extend`;
    const by = (fields.get('by') as string).trim();
    onExtended(await post<Extension>(path, { by, kind }).finally(onSent));
  };
  return (
    <Confirm title={`Keep ${name} for longer?`} action="Extend" run={extend} onClose={onClose}>
      {expiresAt && (
        <p>
          Its expiry is <Time at={expiresAt} />.
        </p>
      )}
      <p>The time is added to its expiry, or to the present if that has passed.</p>
      <label>
        Extend by <input name="by" defaultValue="1d" autocomplete="off" required autofocus />
      </label>
      <small>For example 8h, 2d or 1w.</small>
    </Confirm>
  );
}
