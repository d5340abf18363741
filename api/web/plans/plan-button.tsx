import { useEffect, useRef } from 'preact/hooks';
import type { Plan } from '../../../model/plan.ts';
import type { Spec } from '../../../model/spec.ts';
import { Failure, useAction } from '../action.tsx';
import { post, WORKER_MS } from '../http.ts';
import { linkTo } from '../parts.tsx';
import { go } from '../router.ts';

/** Plans, which changes nothing, and opens the plan. `about` tells one row's button from the next. */
export function PlanButton({
  spec,
  label,
  about,
  style,
}: {
  spec: Partial<Spec>;
  label: string;
  about?: string;
  style?: string;
}) {
  const { start, busy, error } = useAction();
  // A slow plan must not pull someone away from the page that they have gone on to.
  const isShown = useRef(true);
  useEffect(() => () => void (isShown.current = false), []);
  const plan = async () => {
    const { id } = await post<Plan>('v1/plans', spec, WORKER_MS);
    if (isShown.current) go(linkTo(id));
  };
  return (
    <>
      <button
        class={style}
        aria-label={about && `${label}: ${about}`}
        aria-disabled={busy}
        onClick={() => start(plan)}
      >
        {busy ? 'Planning…' : label}
      </button>
      <Failure error={error} />
    </>
  );
}
