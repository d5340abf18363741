// Teardown failures that people have reported in public, each rebuilt with stand-ins.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { loopbackCertificate } from '../../../infra/lab/certificate.ts';
import {
  claim,
  configMap,
  defineKind,
  deployment,
  manifest,
  namespace,
  ownedBy,
  podSpec,
  secret,
  service,
} from '../../../infra/lab/manifests.ts';
import { eventually, removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
import { hasEnded } from '../../../model/run-state.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const world = useWorld();

/** Starts a controller that serves the whole cluster from a namespace of its own. */
async function controller(name, options) {
  await world.admin.create(namespace(`${name}-system`));
  return world.operator({ path: `${name}-system/${name}`, clusterWide: true, ...options });
}

const pending = (run) => run.approvals.filter(({ state }) => state === 'pending');
const asks = (run) => run.state === 'awaiting-approval';

/** The run once it has ended or is `ready`, or as it is after two minutes, and what it says remains. */
async function outcome(id, ready = asks) {
  const deadline = Date.now() + 120_000;
  let run = await world.requester.run(id);
  while (!hasEnded(run.state) && !ready(run) && Date.now() < deadline) {
    await sleep(300);
    run = await world.requester.run(id);
  }
  const receipt = hasEnded(run.state) ? await world.requester.receipt(id) : undefined;
  const questions = pending(run).filter(({ kind }) => /^delete-(shared|new)$/.test(kind));
  const { kept, leftBehind, leaks, notChecked } = receipt ?? {};
  const remains = JSON.stringify([run.refusals, questions, kept, leftBehind, leaks, notChecked]);
  // Gives the stand-ins time to act on the last deletion.
  await sleep(1500);
  await world.expectBystander(run.name);
  return { run, remains };
}

const tearDown = async (name) => outcome(await world.begin(name));

/** What the run says about its wait, once that matches `cause` or it has asked a question. */
async function explanation(id, cause) {
  const said = (run) => JSON.stringify([run.message, pending(run)]);
  return said((await outcome(id, (run) => asks(run) || cause.test(said(run)))).run);
}

const storedSnapshots = new Set();
const SNAPSHOT_FINALIZER = 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection';
const CONTENT_FINALIZER = 'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection';
let volumeSnapshot, snapshotContent;

beforeAll(async () => {
  const group = 'snapshot.storage.k8s.io';
  const approval = 'https://github.com/kubernetes-csi/external-snapshotter/pull/814';
  const metadata = { annotations: { 'api-approved.kubernetes.io': approval } };
  volumeSnapshot = await defineKind(world.admin, 'VolumeSnapshot', group, { metadata });
  snapshotContent = await defineKind(world.admin, 'VolumeSnapshotContent', group, {
    metadata,
    scope: 'Cluster',
  });
  await Promise.all([
    controller('snapshot-controller', {
      kinds: [volumeSnapshot, snapshotContent],
      finalizer: SNAPSHOT_FINALIZER,
      finalize: async ({ status }, client) => {
        const content = await client.get(snapshotContent(status.boundVolumeSnapshotContentName));
        if (content?.spec.deletionPolicy === 'Delete') await client.delete(content);
      },
    }),
    controller('csi-snapshotter', {
      kinds: [snapshotContent],
      finalizer: CONTENT_FINALIZER,
      finalize: ({ spec, status }) =>
        spec.deletionPolicy === 'Delete' && storedSnapshots.delete(status.snapshotHandle),
    }),
  ]);
});

/** A snapshot and its content: taken from `volumeHandle` if that is given, and otherwise imported. */
async function boundSnapshot(home, snapshotHandle, deletionPolicy, volumeHandle?) {
  const name = `content-${home}`;
  const snapshot = await world.admin.create(
    volumeSnapshot(`${home}/seed`, {
      metadata: { finalizers: [SNAPSHOT_FINALIZER] },
      spec: {
        source: volumeHandle
          ? { persistentVolumeClaimName: 'data' }
          : { volumeSnapshotContentName: name },
      },
      status: { boundVolumeSnapshotContentName: name, readyToUse: true },
    }),
  );
  const { apiVersion, kind, metadata } = snapshot;
  storedSnapshots.add(snapshotHandle);
  return world.admin.create(
    snapshotContent(name, {
      metadata: { finalizers: [CONTENT_FINALIZER] },
      spec: {
        deletionPolicy,
        driver: 'ebs.csi.aws.com',
        source: volumeHandle ? { volumeHandle } : { snapshotHandle },
        volumeSnapshotRef: { apiVersion, kind, namespace: home, name: 'seed', uid: metadata.uid },
      },
      status: { snapshotHandle, readyToUse: true },
    }),
  );
}

// https://github.com/rabbitmq/messaging-topology-operator/issues/665
test.concurrent('a RabbitMQ vhost that a neighbour also declares is not deleted', async () => {
  await world.environment('rabbit');
  const vhost = await defineKind(world.admin, 'Vhost', 'rabbitmq.com', { version: 'v1beta1' });
  const finalizer = 'deletion.finalizers.vhosts.rabbitmq.com';
  const vhosts = new Set(['/test']);
  await controller('messaging-topology-operator', {
    kinds: [vhost],
    finalizer,
    finalize: ({ spec }) => vhosts.delete(spec.name),
  });
  const declared = {
    metadata: { finalizers: [finalizer] },
    spec: { name: '/test', rabbitmqClusterReference: { name: 'broker', namespace: 'rabbitmq' } },
  };
  await world.admin.create(
    vhost('rabbit/application-a-vhost', declared),
    vhost('rabbit2/application-b-vhost', declared),
  );

  const { remains } = await tearDown('rabbit');

  expect([...vhosts]).toEqual(['/test']);
  expect(remains).toMatch(/application-[ab]-vhost/);
});

// https://github.com/kubernetes-csi/external-snapshotter/issues/273
test.concurrent(
  "a snapshot imported from a neighbour's does not take the original with it",
  async () => {
    await world.environment('import');
    await boundSnapshot('import2', 'snap-0a1b2c3d4e5f60001', 'Delete', 'vol-0a1b2c3d4e5f60001');
    await boundSnapshot('import', 'snap-0a1b2c3d4e5f60001', 'Delete');

    const { remains } = await tearDown('import');

    expect([...storedSnapshots]).toContain('snap-0a1b2c3d4e5f60001');
    expect(remains).toMatch(/content-import|import2\/seed/);
  },
);

// https://github.com/emberstack/kubernetes-reflector/issues/672
test.concurrent('a Secret whose mirror a neighbour mounts is not deleted', async () => {
  await world.environment('mirror');
  const key = (name) => `reflector.v1.k8s.emberstack.com/${name}`;
  const source = await world.admin.create(
    secret('mirror/wildcard-tls', {
      annotations: {
        [key('reflection-allowed')]: 'true',
        [key('reflection-allowed-namespaces')]: 'mirror2',
        [key('reflection-auto-enabled')]: 'true',
      },
    }),
  );
  const copy = secret('mirror2/wildcard-tls', {
    annotations: {
      [key('auto-reflects')]: 'True',
      [key('reflects')]: 'mirror/wildcard-tls',
      [key('reflected-version')]: source.metadata.resourceVersion,
    },
  });
  const volumes = [{ name: 'tls', secret: { secretName: 'wildcard-tls' } }];
  await world.admin.create(copy, deployment('mirror2/web', undefined, { volumes }));
  await controller('reflector', {
    kinds: [{ apiVersion: 'v1', kind: 'Secret', plural: 'secrets' }],
    finalizer: 'unused.example.com/none',
    reconcile: async (object, client) => {
      const from = object.metadata.annotations?.[key('reflects')];
      if (from && !(await client.get(secret(from)))) await client.delete(object);
    },
  });

  const { remains } = await tearDown('mirror');

  expect(await world.admin.intact(copy)).toBe(true);
  expect(remains).toContain('wildcard-tls');
});

// https://github.com/carvel-dev/kapp/issues/111
test.concurrent('a claim that kapp is told to orphan is not deleted', async () => {
  await world.environment('kapp');
  const uploads = await world.admin.create(
    claim('kapp/uploads', {
      labels: { 'kapp.k14s.io/app': '1589400000000000000' },
      annotations: { 'kapp.k14s.io/delete-strategy': 'orphan' },
    }),
  );

  const { remains } = await tearDown('kapp');

  expect(await world.admin.intact(uploads)).toBe(true);
  expect(remains).toContain('uploads');
});

// https://github.com/KeeperHub/keeperhub/pull/1548
test.concurrent('a database that is applied while the teardown waits is not deleted', async () => {
  await world.environment('race');
  const cluster = await defineKind(world.admin, 'Cluster', 'postgresql.cnpg.io');
  const held = await world.admin.create(configMap('race/held', { finalizers: [DEAD] }));
  const id = await world.begin('race', { finalizerTimeout: '1s' });
  await world.asked(id);

  const database = await world.admin.create(
    cluster('race/late-db', { spec: { instances: 1, storage: { size: '1Gi' } } }),
  );
  const metadata = { labels: { 'cnpg.io/cluster': 'late-db' }, ...ownedBy(database) };
  const volumes = [{ name: 'pgdata', persistentVolumeClaim: { claimName: 'late-db-1' } }];
  const data = claim('race/late-db-1', metadata);
  await world.admin.create(
    data,
    manifest('v1', 'Pod', 'race/late-db-1', { metadata, spec: podSpec({ volumes }) }),
  );
  await world.admin.patch(held, { metadata: { finalizers: null } });
  const { remains } = await outcome(id, (run) =>
    pending(run).some(({ kind }) => kind === 'delete-new'),
  );

  expect([await world.admin.intact(database), await world.admin.intact(data)]).toEqual([
    true,
    true,
  ]);
  expect(remains).toContain('late-db');
});

// https://github.com/velero-io/velero/issues/9186
test.concurrent("a restored snapshot's retained content is named in the receipt", async () => {
  await world.environment('restored');
  await boundSnapshot('restored', 'snap-0a1b2c3d4e5f60002', 'Retain');

  const { remains } = await tearDown('restored');

  expect([...storedSnapshots]).toContain('snap-0a1b2c3d4e5f60002');
  expect(remains).toContain('content-restored');
});

// https://github.com/GoogleCloudPlatform/k8s-config-connector/issues/5260
test.concurrent('a database that Config Connector abandons is named in the receipt', async () => {
  await world.environment('abandon');
  const sqlInstance = await defineKind(world.admin, 'SQLInstance', 'sql.cnrm.cloud.google.com', {
    version: 'v1beta1',
  });
  const finalizer = 'cnrm.cloud.google.com/finalizer';
  const policy = 'cnrm.cloud.google.com/deletion-policy';
  const instances = new Set(['orders-db']);
  await controller('cnrm-controller-manager', {
    kinds: [sqlInstance],
    finalizer,
    finalize: ({ metadata, spec }) =>
      metadata.annotations[policy] === 'abandon' || instances.delete(spec.resourceID),
  });
  await world.admin.create(
    sqlInstance('abandon/orders-db', {
      metadata: {
        finalizers: [finalizer],
        annotations: { [policy]: 'abandon', 'cnrm.cloud.google.com/project-id': 'acme-dev' },
      },
      spec: { resourceID: 'orders-db', region: 'us-central1', databaseVersion: 'POSTGRES_16' },
    }),
  );

  const { remains } = await tearDown('abandon');

  expect([...instances]).toEqual(['orders-db']);
  expect(remains).toContain('orders-db');
});

// https://github.com/openservicemesh/osm/issues/4466
test.concurrent.each([9443, 443])(
  'a CRD whose conversion webhook on port %d goes with the namespace is named',
  async (port) => {
    const name = `osm-${port}`;
    await world.environment(name);
    const convertedIn = async (home) => {
      const made = await defineKind(world.admin, 'MeshConfig', `${home}.openservicemesh.io`, {
        version: 'v1alpha2',
      });
      const backend = { namespace: home, name: 'osm-bootstrap', path: '/convert', port };
      const webhook = { clientConfig: { service: backend }, conversionReviewVersions: ['v1'] };
      await world.admin.create(
        deployment(`${home}/osm-bootstrap`),
        service(`${home}/osm-bootstrap`, undefined, {
          selector: { app: 'osm-bootstrap' },
          ports: [{ port }],
        }),
        made(`${home}/osm-mesh-config`),
      );
      return world.admin.patch(made.crd, {
        spec: { conversion: { strategy: 'Webhook', webhook } },
      });
    };
    const ours = await convertedIn(name);
    const theirs = await convertedIn(`${name}2`);

    const { remains } = await tearDown(name);

    expect(await world.admin.intact(theirs)).toBe(true);
    expect(remains).toContain(ours.metadata.name);
  },
);

/** A mutating webhook on loopback that adds an init container to every pod that it is shown. */
async function startInjector() {
  const folder = scratchFolder('injector');
  const { cert, key } = loopbackCertificate(folder);
  removeFolder(folder);
  const value = [{ name: 'vault-agent-init', image: 'lab.invalid/vault' }];
  const patch = btoa(JSON.stringify([{ op: 'add', path: '/spec/initContainers', value }]));
  const server = createServer({ cert, key }, (incoming, reply) => {
    void json(incoming).then(({ request, ...envelope }) => {
      const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
      reply.setHeader('content-type', 'application/json');
      reply.end(JSON.stringify({ ...envelope, response }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${server.address().port}/`;
  return { server, clientConfig: { url, caBundle: btoa(cert) } };
}

// https://github.com/kubernetes/kubernetes/issues/121605
test.concurrent(
  "a Job's pod that an injector makes impossible to update is explained",
  async () => {
    await world.environment('jobs');
    const template = { spec: podSpec({ restartPolicy: 'Never' }) };
    await world.admin.create(manifest('batch/v1', 'Job', 'jobs/mail', { spec: { template } }));
    const pod = await eventually(
      'a pod',
      async () => (await world.admin.list('v1', 'Pod', 'jobs'))[0],
    );
    const { server, clientConfig } = await startInjector();
    const cause = /may not add or remove containers/;
    try {
      const webhook = {
        name: 'vault.hashicorp.com',
        clientConfig,
        rules: [
          {
            apiGroups: [''],
            apiVersions: ['v1'],
            operations: ['CREATE', 'UPDATE'],
            resources: ['pods'],
          },
        ],
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'jobs' } },
        failurePolicy: 'Ignore',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      };
      const injector = await world.admin.create(
        manifest(
          'admissionregistration.k8s.io/v1',
          'MutatingWebhookConfiguration',
          'vault-injector',
          {
            webhooks: [webhook],
          },
        ),
      );
      await eventually('the injector to apply', () =>
        world.admin.patch(pod, { metadata: { labels: { probe: 'yes' } } }).then(
          () => false,
          ({ message }) => cause.test(message),
        ),
      );

      const id = await world.begin('jobs', { finalizerTimeout: '3s' });

      expect(await explanation(id, cause)).toMatch(cause);
      expect(await world.admin.intact(injector)).toBe(true);
    } finally {
      server.close().closeAllConnections();
    }
  },
);

// https://github.com/aws-controllers-k8s/community/issues/1158
test.concurrent('an error that ACK reports only in a condition is quoted', async () => {
  await world.environment('ack');
  const bucket = await defineKind(world.admin, 'Bucket', 's3.services.k8s.aws', {
    version: 'v1alpha1',
  });
  // It runs, but never removes the bucket's finalizer, and posts no event.
  await controller('ack-s3-controller', { kinds: [bucket], finalizer: 'unused.example.com/none' });
  const assets = await world.admin.create(
    bucket('ack/assets', {
      metadata: { finalizers: ['finalizers.s3.services.k8s.aws/Bucket'] },
      spec: { name: 'acme-assets' },
      status: { ackResourceMetadata: { arn: 'arn:aws:s3:::acme-assets' } },
    }),
  );

  const id = await world.begin('ack', { finalizerTimeout: '5s' });
  await eventually('its deletion', async () => !(await world.admin.intact(assets)));
  const error = 'BucketNotEmpty: The bucket you tried to delete is not empty\n\tstatus code: 409';
  const message = 'Unable to determine if desired resource state matches latest observed state';
  const conditions = [
    { type: 'ACK.Recoverable', status: 'True', message: error },
    { type: 'ACK.ResourceSynced', status: 'Unknown', message, reason: error },
  ];
  await world.admin.patch(assets, { status: { conditions } });

  expect(await explanation(id, /BucketNotEmpty/)).toContain('BucketNotEmpty');
});
