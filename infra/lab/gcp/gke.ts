// GKE's clusters, as in google/container/v1/cluster_service.proto.
import { randomUUID } from 'node:crypto';
import { Refusal, type Json } from '../json-api.ts';
import { parentOf } from './store.ts';
import { ok, unlessEmpty, type Route, type World } from './world.ts';

const PATH =
  /^\/v1\/(projects\/[^/]+)\/locations\/([^/]+)\/(clusters|operations)(?:\/([^/:]+)(:setResourceLabels)?)?$/;
const LABEL = /^[a-z0-9_-]{0,63}$/;

export const gke: Route = (world, { method, path: url, body = {} }) => {
  const [matched, project, location, collection, name, labelling] = PATH.exec(url) ?? [];
  if (!matched) return undefined;
  const path = `${project}/locations/${location}/${collection}/${name}`;
  if (collection === 'operations') return ok(world.operations.poll(path));
  if (!name) return ok(listClusters(world));
  const cluster = world.store.get(path);
  if (!cluster) throw new Refusal(404, 'NOT_FOUND', `Not found: ${path}.`);
  if (method === 'GET') return ok(cluster);
  if (world.operations.isRunningOn(path)) {
    const message = `Cluster is running incompatible operation on ${name}.`;
    throw new Refusal(400, 'CLUSTER_ALREADY_HAS_OPERATION', message);
  }
  return ok(labelling ? setLabels(world, path, cluster, body) : remove(world, path, cluster));
};

function listClusters({ store, tuning }: World): Json {
  const missingZones = tuning.unreachable.map((scope) => scope.replace(/.*\//, ''));
  const clusters = store
    .entries()
    .filter(([path]) => parentOf(path).endsWith('/clusters'))
    .map(([, cluster]) => cluster)
    .filter(({ location }) => !missingZones.includes(location));
  return { clusters: unlessEmpty(clusters), missingZones: unlessEmpty(missingZones) };
}

const failed = ({ message }: Refusal) => ({ error: { code: 13, message } });

function setLabels({ operations }: World, target: string, cluster: Json, body: Json): Json {
  if (body.labelFingerprint !== cluster.labelFingerprint)
    throw new Refusal(412, 'FAILED_PRECONDITION', 'Labels fingerprint is not the latest.');
  const invalid = Object.entries<string>(body.resourceLabels)
    .flat()
    .find((it) => !LABEL.test(it));
  if (invalid) throw new Refusal(400, 'INVALID_ARGUMENT', `Invalid label: ${invalid}`);
  const changed = { resourceLabels: body.resourceLabels, labelFingerprint: randomUUID() };
  const finish = () => void Object.assign(cluster, changed);
  return operations.start({ target, finish, failed }, { operationType: 'SET_LABELS' });
}

/** Its nodes go with it. Load balancers and persistent disks stay. */
function remove({ store, operations, whenDeleted }: World, target: string, cluster: Json): Json {
  cluster.status = 'STOPPING';
  async function finish() {
    await whenDeleted.get(cluster)?.();
    store.remove(target);
  }
  function fail(refusal: Refusal) {
    cluster.status = 'ERROR';
    return failed(refusal);
  }
  return operations.start({ target, finish, failed: fail }, { operationType: 'DELETE_CLUSTER' });
}
