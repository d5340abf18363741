import * as fc from 'fast-check';
import {
  configMap,
  deployment,
  manifest,
  namespace,
  secret,
  service,
} from '../../../infra/lab/manifests.ts';
import { hasControllerFinalizer } from '../../../model/controllers/finalizers.ts';
import { toSteps } from '../../../model/planning/graph.ts';
import { HELD, owner, situationOf, uidOf } from '../../support/planning.ts';

const HOME = [namespace('pr-1'), namespace('pr-12')];
const custom = (kind, path, metadata = {}, spec = {}) =>
  manifest('example.com/v1', kind, path, { metadata, spec });

function stages(manifests, options?) {
  const steps = toSteps(situationOf([...HOME, ...manifests], options).plan.tasks);
  return [...Map.groupBy(steps, ({ stage }) => stage).values()].map((all) =>
    all
      .map(({ target }) => target.uid)
      .sort()
      .join(' '),
  );
}

test('plain objects get no step, and are counted under their namespace', () => {
  const steps = toSteps(
    situationOf([...HOME, configMap('pr-1/a'), configMap('pr-1/b'), configMap('pr-12/a')]).plan
      .tasks,
  );

  expect(steps).toMatchObject([{ target: { name: 'pr-1' }, contents: { ConfigMap: 2 } }]);
});

test.each([
  ['instanceRef', { instanceRef: { name: 'db' }, secretName: 'db' }],
  ['serviceInstanceName', { serviceInstanceName: 'db' }],
  ['a typed reference', { service: { kind: 'ServiceInstance', name: 'db' } }],
  ['nothing but its kind', {}],
])('a binding that names its instance by %s goes first, and their Secret last', (_, spec) => {
  const objects = [
    secret('pr-1/db', HELD),
    custom('ServiceInstance', 'pr-1/db', HELD, { externalName: 'db' }),
    custom('ServiceBinding', 'pr-1/db', HELD, spec),
  ];

  expect(stages(objects)).toEqual([
    'ServiceBinding/db',
    'ServiceInstance/db',
    'Secret/db',
    'Namespace/pr-1',
  ]);
});

test("a resource that runs another's controller goes after that one", () => {
  const kafka = custom('Kafka', 'pr-1/main', HELD);

  expect(
    stages([kafka, deployment('pr-1/topics', owner(kafka)), custom('Topic', 'pr-1/orders', HELD)]),
  ).toEqual(['Topic/orders', 'Kafka/main', 'Namespace/pr-1']);
});

test('a generated Service goes after its maker, which would only order a new load balancer', () => {
  const app = custom('App', 'pr-1/shop');

  expect(stages([app, service('pr-1/shop', { ...HELD, ...owner(app) })])).toEqual([
    'App/shop',
    'Service/shop',
    'Namespace/pr-1',
  ]);
});

test('a drain has steps only for what needs a controller', () => {
  expect(
    stages([custom('Widget', 'pr-1/w', HELD), secret('pr-1/s')], { spec: { mode: 'drain' } }),
  ).toEqual(['Widget/w']);
});

test('a namespace marked unwind/retain stays whole', () => {
  const { plan } = situationOf([
    namespace('pr-1', { labels: { 'unwind/retain': 'true' } }),
    custom('Widget', 'pr-1/w', HELD),
  ]);

  expect([plan.tasks, plan.kept.length]).toEqual([[], 2]);
});

test("a target group binding stays while a neighbour's binds the same group", () => {
  const binding = (path) =>
    manifest('elbv2.k8s.aws/v1beta1', 'TargetGroupBinding', path, {
      spec: { targetGroupARN: 'arn:shared' },
    });

  const { plan } = situationOf([...HOME, binding('pr-1/web'), binding('pr-12/web')]);

  expect(plan.kept[0].reason).toContain('TargetGroupBinding pr-12/web');
  expect(plan.tasks).toEqual([]);
});

test('a retained balancer refuses the teardown while a controller could still delete it', () => {
  const resource = { system: 'aws', kind: 'LoadBalancer', name: 'lb', uid: 'lb' };
  const findings = [
    {
      resource,
      decision: 'keep',
      retained: true,
      reason: '',
      after: [],
      owners: [{ kind: 'Service', namespace: 'pr-1', name: 'web' }],
    },
  ];
  const web = service('pr-1/web', { finalizers: ['service.k8s.aws/resources'] });
  const refusals = (more) => situationOf([...HOME, web, ...more], { findings }).plan.refusals;

  expect(refusals([])).toEqual([]);
  expect(refusals([deployment('kube-system/aws-load-balancer-controller')])).toMatchObject([
    { target: { uid: 'lb' } },
  ]);
});

const generated = fc
  .array(
    fc.record({
      kind: fc.constantFrom('Widget', 'Gadget', 'Secret', 'Deployment', 'Tenant'),
      home: fc.constantFrom('pr-1', 'pr-1', 'pr-12'),
      held: fc.boolean(),
      retained: fc.integer({ min: 0, max: 7 }).map((n) => n === 0),
      owner: fc.option(fc.nat(11)),
      uses: fc.option(fc.nat(11)),
    }),
    { maxLength: 12 },
  )
  .map((drafts) => {
    const objects = drafts.map(({ kind, home, held, retained, uses }, n) => {
      const used = drafts[uses] && { targetRef: { kind: drafts[uses].kind, name: `o${uses}` } };
      const metadata = {
        ...(held && HELD),
        labels: { env: home, ...(retained && { 'unwind/retain': 'true' }) },
      };
      const apiVersion = { Secret: 'v1', Deployment: 'apps/v1' }[kind] ?? 'example.com/v1';
      return manifest(apiVersion, kind, kind === 'Tenant' ? `o${n}` : `${home}/o${n}`, {
        metadata,
        spec: used,
      });
    });
    drafts.forEach((draft, n) => {
      const parent = objects[draft.owner];
      const legal =
        parent &&
        draft.owner !== n &&
        [undefined, objects[n].metadata.namespace].includes(parent.metadata.namespace);
      if (legal) Object.assign(objects[n].metadata, owner(parent));
    });
    return objects;
  });

test('in any graph of owners and references, cycles included, the plan is ordered and harms nothing that must stay', async () => {
  await fc.assert(
    fc.property(generated, (objects) => {
      const { env, plan } = situationOf([...HOME, ...objects], {
        spec: { namespaces: ['pr-1'], selector: 'env=pr-1' },
      });
      const steps = toSteps(plan.tasks);
      const stageOf = new Map(steps.map(({ id, stage }) => [id, stage]));
      const mustStay = new Set(
        objects
          .filter(
            ({ metadata }) => metadata.namespace === 'pr-12' || metadata.labels['unwind/retain'],
          )
          .map(uidOf),
      );

      for (const { id, stage, reason, after } of steps) {
        expect([
          id,
          reason.length > 0,
          after.every(({ step }) => stageOf.get(step) < stage),
        ]).toEqual([id, true, true]);
      }
      const harmed = plan.tasks.flatMap(({ work: { object, orphan } }) => [
        object,
        ...(orphan ? [] : env.inventory.descendantsOf(object)),
        ...env.inventory.all.filter(
          (other) => object.kind === 'Namespace' && other.namespace === object.name,
        ),
      ]);
      expect(harmed.map(({ uid }) => uid).filter((uid) => mustStay.has(uid))).toEqual([]);
      const namespaceStage = stageOf.get('delete:Namespace/pr-1') ?? Infinity;
      const late = plan.toDelete.filter(
        (object) =>
          hasControllerFinalizer(object) && !(stageOf.get(`delete:${object.uid}`) < namespaceStage),
      );
      expect(late).toEqual([]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
