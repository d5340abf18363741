import { listOf } from '../../../model/text.ts';
import { linkTo, Listing, Some, Thing, Time } from '../parts.tsx';
import { distinct, type Pending, type Said } from './grouping.ts';

/** All that a group's approvals say, each thing once. */
export function Evidence({ approvals }: { approvals: Pending[] }) {
  const say = ({ text, names }: Said) => (
    <>
      {text} {names.length < approvals.length && <span class="muted">({listOf(names)})</span>}
    </>
  );
  const diagnoses = distinct(approvals, ({ diagnosis, reason }) => {
    if (!diagnosis) return [];
    const { controller, status, summary, evidence } = diagnosis;
    const headline =
      controller === 'unknown' ? 'No controller is known.' : `${controller}: ${status}.`;
    return [reason.includes(summary) ? headline : `${headline} ${summary}`, ...evidence];
  });
  const errors = distinct(approvals, ({ diagnosis, targets }) => [
    diagnosis?.lastError,
    ...targets.map(({ lastError }) => lastError),
  ]);
  const leaks = distinct(approvals, (approval) => approval.leaks);
  // One blocker is the target of every teardown that it blocks.
  const keyed = approvals.flatMap(({ targets }) =>
    targets.map((one) => [JSON.stringify([one.uid, one.finalizer, one.change]), one] as const),
  );
  const targets = [...new Map(keyed).values()];

  const denials = approvals.flatMap(({ name, deniedBefore }) =>
    deniedBefore ? [{ name, ...deniedBefore }] : [],
  );

  return (
    <>
      <Listing title="Denied before" tone="denied" items={denials} first={3}>
        {({ name, runId, by, at, reason }) => (
          <>
            {by} denied this for <a href={linkTo(runId)}>an earlier run of {name}</a> on{' '}
            <Time at={at} />: <q>{reason}</q>
          </>
        )}
      </Listing>
      <Some items={distinct(approvals, ({ reason }) => [reason])} first={3}>
        {({ text, names }) => {
          // Further lines quote a hook's output.
          const [sentence = '', ...quoted] = text.split('\n');
          return (
            <>
              {say({ text: sentence, names })}
              {quoted.length > 0 && <blockquote>{quoted.join('\n')}</blockquote>}
            </>
          );
        }}
      </Some>
      <Listing title="May be left behind" tone="awaiting-approval" items={leaks}>
        {say}
      </Listing>
      {approvals.length > 0 && leaks.length === 0 && (
        <p class="muted">Nothing is expected to be left behind.</p>
      )}
      <Listing title="Errors, as the cluster reports them" items={errors} first={3}>
        {(said) => <blockquote>{say(said)}</blockquote>}
      </Listing>
      <div class="columns">
        <Listing title="Diagnosis" items={diagnoses} first={5}>
          {say}
        </Listing>
        <Listing title="Objects" items={targets} first={5}>
          {(one) => (
            <Thing
              of={one}
              note={[one.change, one.waiting && 'only if it sticks too'].filter(Boolean).join(', ')}
            />
          )}
        </Listing>
      </div>
    </>
  );
}
