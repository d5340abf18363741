// What runs in the environment's namespaces, and would be missed by someone outside it.
import {
  controllerFinalizers,
  hasControllerFinalizer,
  runsEntry,
} from '../../controllers/finalizers.ts';
import {
  API_SERVICE,
  INGRESS_CLASS,
  isCustom,
  STORAGE_CLASS,
  WEBHOOK_TYPES,
} from '../../kubernetes/kinds.ts';
import { field, helmReleaseOf, textAt, type KubeObject } from '../../kubernetes/object.ts';
import { allowsUpdate, isHeldBy, namesKind } from '../../kubernetes/rbac.ts';
import { webhooksOf, type ServiceRef } from '../../kubernetes/webhooks.ts';
import { accountOf, podSpecOf } from '../../kubernetes/workloads.ts';
import type { Environment } from '../environment.ts';
import { isAbandoned, usersOf, usersOfWebhook } from './class-users.ts';

export interface Hosted {
  /** The environment's workload or Service. */
  host: KubeObject;
  role: string;
  /** Undefined when they cannot all be listed. */
  users?: KubeObject[];
}

/** The environment's workloads that the catalogue knows, or that may change things elsewhere. */
export function possibleSharedControllers(env: Environment): KubeObject[] {
  const { catalogue, grants, servers } = env.controllers;
  const outward = grants.filter(({ namespace }) => !namespace || !env.names.has(namespace));
  return servers.filter(
    (server) =>
      env.has(server) &&
      mayBeDeleted(server, env) &&
      (catalogue.entries.some((entry) => runsEntry(server, entry)) ||
        outward.some((grant) => grant.account !== '*/*' && isHeldBy(grant, accountOf(server)))),
  );
}

/** A drain takes a workload only along with an object that has a finalizer. */
export function mayBeDeleted(workload: KubeObject, env: Environment): boolean {
  if (env.spec.mode !== 'drain') return env.removesEverything;
  return [workload, ...env.inventory.ancestorsOf(workload)].some(hasControllerFinalizer);
}

/** The cluster-scoped objects that send requests to a Service in the environment. */
export function backedByEnvironment(env: Environment): KubeObject[] {
  return env.inventory
    .ofType(API_SERVICE, ...WEBHOOK_TYPES)
    .filter((object) => backendsOf(object).some(({ namespace }) => env.names.has(namespace)));
}

export function backendsOf(object: KubeObject): ServiceRef[] {
  const backends = WEBHOOK_TYPES.includes(object.type)
    ? webhooksOf(object).map(({ clientConfig }) => clientConfig.service)
    : [field<ServiceRef>(object, 'spec.service')];
  return backends.filter((backend) => backend !== undefined);
}

export function hostedForOthers(env: Environment): Hosted[] {
  const suspects = possibleSharedControllers(env);
  return [
    ...hostedControllers(suspects, env),
    ...controllersOfHiddenKinds(suspects, env),
    ...hostedBackends(env),
  ]
    .map((hosted) => ({ ...hosted, users: hosted.users?.filter((user) => !env.has(user)) }))
    .filter(({ users }) => users?.length !== 0);
}

function hostedBackends(env: Environment): Hosted[] {
  const hosted = (
    backend: ServiceRef | undefined,
    role: string,
    users: () => KubeObject[] | undefined,
  ) => {
    const host = backend && env.inventory.find('Service', backend.namespace, backend.name);
    return host && env.has(host) && !isAbandoned(backend, env)
      ? [{ host, role, users: users() }]
      : [];
  };
  return backedByEnvironment(env).flatMap((object) =>
    object.type === API_SERVICE
      ? hosted(backendsOf(object)[0], `the backend of APIService ${object.name}`, () =>
          usersOf(object, env),
        )
      : webhooksOf(object).flatMap((webhook) =>
          hosted(webhook.clientConfig.service, `the backend of the webhook ${webhook.name}`, () =>
            usersOfWebhook(webhook, env),
          ),
        ),
  );
}

function controllersOfHiddenKinds(suspects: KubeObject[], env: Environment): Hosted[] {
  const { kinds, gaps } = env.inventory;
  const hidden = kinds.filter(
    (kind) =>
      isCustom(kind) && gaps.some(({ what, cause }) => cause === 'forbidden' && what === kind.type),
  );
  return suspects.flatMap((host) => {
    const outward = env.controllers.grants.filter(
      (grant) => !env.names.has(grant.namespace ?? '') && isHeldBy(grant, accountOf(host)),
    );
    const kind = hidden.find((each) => outward.some((grant) => namesKind(grant, each)));
    return kind ? [{ host, role: `a controller of ${kind.type}` }] : [];
  });
}

/** Those that are told the class's controller name or, with none such, that came in its Helm release. */
function serversOfClass(object: KubeObject, servers: KubeObject[]): KubeObject[] {
  const name = textAt(object, 'spec.controller') ?? textAt(object, 'provisioner');
  const told = servers.filter((server) =>
    podSpecOf(server).containers?.some(
      ({ args = [], env = [] }) =>
        args.some((arg) => arg.endsWith(`=${name}`)) || env.some(({ value }) => value === name),
    ),
  );
  const release = helmReleaseOf(object);
  if (told.length > 0 || !release) return told;
  return servers.filter((server) => {
    const own = helmReleaseOf(server);
    return own?.namespace === release.namespace && own.name === release.name;
  });
}

function hostedControllers(suspects: KubeObject[], env: Environment): Hosted[] {
  if (suspects.length === 0) return [];
  const { catalogue, grants } = env.controllers;
  const theirGrants = grants.filter((grant) =>
    suspects.some((suspect) => isHeldBy(grant, accountOf(suspect))),
  );
  const theirEntries = new Set(
    catalogue.entries
      .filter((entry) => suspects.some((suspect) => runsEntry(suspect, entry)))
      .map(({ finalizers }) => finalizers),
  );
  // Identifying a controller weighs every workload, so it is done only where a suspect could be it.
  const couldServe = (user: KubeObject) =>
    theirGrants.some((grant) => allowsUpdate(grant, user)) ||
    user.finalizers.some((finalizer) =>
      theirEntries.has(catalogue.entryFor(finalizer, user.kind)?.finalizers ?? []),
    );
  const served = env.inventory.all.flatMap((user) => {
    if (env.has(user) || !couldServe(user)) return [];
    const finalizers = controllerFinalizers(user);
    if (finalizers.length === 0 && isCustom(user)) finalizers.push('');
    return finalizers.flatMap((finalizer) => {
      const { workloads, permitted = workloads, entry } = env.controllers.identify(user, finalizer);
      const serving = permitted.length > 0 || !entry ? permitted : workloads;
      const [host] = serving;
      return host && serving.every((workload) => env.has(workload)) ? [{ host, user }] : [];
    });
  });
  for (const object of env.inventory.ofType(INGRESS_CLASS, STORAGE_CLASS)) {
    const serving = serversOfClass(object, env.controllers.servers);
    const host = serving.find((server) => suspects.includes(server));
    if (!host || !serving.every((server) => env.has(server))) continue;
    for (const user of usersOf(object, env) ?? []) served.push({ host, user });
  }
  return [...Map.groupBy(served, ({ host }) => host)].map(([host, pairs]) => ({
    host,
    role: 'the only controller',
    users: [...new Set(pairs.map(({ user }) => user))],
  }));
}
