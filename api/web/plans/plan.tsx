// A plan that has not been started: read it, and start exactly that.
import { clusterLabel } from '../../../model/cluster-label.ts';
import type { Plan } from '../../../model/plan.ts';
import { sum, totalOf } from '../../../model/report/figures.ts';
import type { Teardown } from '../../../model/run.ts';
import { namedNamespaces } from '../../../model/spec-reach.ts';
import type { Spec } from '../../../model/spec.ts';
import { count, didYouMean, listOf } from '../../../model/text.ts';
import { ConfirmButton } from '../dialog.tsx';
import { post } from '../http.ts';
import { useLive } from '../live.ts';
import { Facts, linkTo, Title, Trouble } from '../parts.tsx';
import { scopeOfRun, useMay } from '../rights.ts';
import { go } from '../router.ts';
import { PlanView } from '../runs/plan-view.tsx';
import { Ago } from '../time.tsx';
import { PlanButton } from './plan-button.tsx';

export function PlanPage({ id }: { id: string }) {
  const live = useLive<Plan>(`v1/plans/${id}`, { isFinal: () => true });
  const may = useMay();
  const plan = live.data;
  if (!plan) return <Trouble live={live} />;

  const { spec } = plan;
  const cluster = clusterLabel(spec.cluster);
  const mayStart = may('requester', scopeOfRun({ cluster, spec }));
  const { tone, headline, text } = verdictOf(plan);
  return (
    <>
      <div class="heading">
        <Title text={`Plan for ${subjectOf(spec)}`} />
        {mayStart && (
          <div class="actions">
            <PlanButton spec={{ ...spec, planId: undefined }} label="Plan again" />
            {plan.refusals.length === 0 && !isEmpty(plan) && <Start plan={plan} />}
          </div>
        )}
      </div>
      <Facts
        of={{
          Cluster: cluster,
          Namespaces: listOf(namedNamespaces(spec), 5),
          Selector: spec.selector,
          Mode: spec.mode === 'drain' && 'Drain',
          Planned: <Ago at={plan.createdAt} />,
          Id: <code>{id}</code>,
        }}
      />
      <div class="notice headline" data-state={tone}>
        <div role="status">
          <strong>{headline}</strong>
          <p>
            {text} {!mayStart && 'Starting it needs the requester role for all that it covers.'}
          </p>
        </div>
      </div>
      <section class="card">
        <h2>Steps</h2>
        <PlanView plan={plan} />
      </section>
    </>
  );
}

function subjectOf({ name, orphans, deleteCluster, terminating, confirm }: Spec): string {
  if (orphans) return 'the orphans';
  if (deleteCluster) return `the cluster ${confirm}`;
  return terminating && terminating.length > 1 ? `${terminating.length} stuck namespaces` : name;
}

const isEmpty = ({ steps, tagged = [] }: Plan) => steps.length + tagged.length === 0;

function verdictOf(plan: Plan) {
  const { refusals, notFound, steps } = plan;
  if (refusals.length > 0)
    return { tone: 'refused', headline: 'It would be refused', text: 'The reasons are below.' };
  if (isEmpty(plan)) {
    const text = `${notFound?.message ?? ''} ${didYouMean(notFound?.similar ?? [])}`;
    return { tone: 'pending', headline: 'There is nothing to remove', text };
  }
  const asking = steps.filter(({ approval }) => approval).length;
  const approvals = asking > 0 ? `, of which ${asking} may need approval` : '';
  const along = sum(steps.map(({ contents = {} }) => totalOf(contents)));
  const others = along > 0 ? `It also removes ${count(along, 'object')} with no step.` : '';
  return {
    tone: 'running',
    headline: 'This is only a plan',
    text: `It has ${count(steps.length, 'step')}${approvals}. ${others} Planning changed nothing.`,
  };
}

function Start({ plan: { id, spec } }: { plan: Plan }) {
  const start = async (fields: FormData) => {
    // The server checks what was typed against the cluster's name.
    const confirm = spec.deleteCluster ? fields.get('confirm') : undefined;
    go(linkTo((await post<Teardown>('v1/teardowns', { ...spec, confirm, planId: id })).id));
  };
  return (
    <ConfirmButton
      label="Start this plan"
      style="primary danger"
      title={`Tear down ${subjectOf(spec)}?`}
      action="Start deleting"
      danger
      run={start}
    >
      <p>
        Unwind carries out this plan on <strong>{clusterLabel(spec.cluster)}</strong>.{' '}
        {spec.deleteCluster
          ? 'Everything in the cluster goes with it, and a restore cannot bring the cluster back.'
          : 'A restore can bring back manifests and DNS records, but not volume data or load balancers.'}
      </p>
      <p>
        If something has been replaced since, or now needs a step that is not in this plan, the
        teardown is refused. Whatever needs no step still goes with its namespace.
      </p>
      {spec.deleteCluster && (
        <label>
          This deletes the whole cluster. Type {spec.confirm} to go on.
          <input name="confirm" autocomplete="off" required />
        </label>
      )}
    </ConfirmButton>
  );
}
