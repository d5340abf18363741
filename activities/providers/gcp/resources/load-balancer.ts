// Every part of a load balancer is listed, read and deleted alike, so one type covers them all.
import { isDeepStrictEqual } from 'node:util';
import type { Resource } from '../../../../model/resource.ts';
import { CHANGED } from '../../resource-type.ts';
import { googleFor, type Google } from '../api.ts';
import { isDenied } from '../errors.ts';
import { decideBalancers } from '../ownership/balancers.ts';
import { uidOf } from '../ownership/compute.ts';
import { earlier } from '../ownership/context.ts';
import {
  PART_COLLECTIONS,
  toPart,
  USER_COLLECTIONS,
  type ListedPart,
  type Part,
} from '../ownership/parts.ts';
import { deleteChecked, existsById, type GcpResourceType } from '../resource-type.ts';
import type { GcpSession } from '../session.ts';

/** These have no aggregated listing. */
const ONLY_GLOBAL = ['firewalls', 'httpHealthChecks', 'targetSslProxies'];

/** IAM names these collections twice: once for global resources, and once for regional ones. */
const TWINS = [
  'globalForwardingRules',
  'globalAddresses',
  'regionTargetHttpProxies',
  'regionTargetHttpsProxies',
  'regionSslCertificates',
  'regionUrlMaps',
  'regionBackendServices',
  'regionHealthChecks',
];

const allowing = (verbs: string[], collections: string[]) =>
  collections.flatMap((collection) => verbs.map((verb) => `compute.${collection}.${verb}`));

export const loadBalancerParts: GcpResourceType = {
  kinds: Object.keys(PART_COLLECTIONS),
  permissions: [
    {
      policy: 'teardown',
      actions: [
        ...allowing(['list', 'get', 'delete'], [...Object.values(PART_COLLECTIONS), ...TWINS]),
        ...allowing(
          ['list'],
          [
            ...Object.values(USER_COLLECTIONS),
            'regionTargetTcpProxies',
            'globalNetworkEndpointGroups',
            'regionNetworkEndpointGroups',
          ],
        ),
        ...allowing(['get'], ['globalOperations', 'regionOperations', 'zoneOperations']),
        ...allowing(['deleteInternal'], ['addresses', 'globalAddresses']),
        // Deleting a firewall rule changes its network.
        'compute.networks.updatePolicy',
      ],
    },
  ],

  async list(session) {
    const collections = Object.entries({ ...PART_COLLECTIONS, ...USER_COLLECTIONS });
    const unlisted: string[] = [];
    const lists = await Promise.all([
      ...collections.map(([kind, collection]) => listParts(session.google, kind, collection)),
      ...hostProjects(session).map((host) =>
        listParts(host, 'Firewall', 'firewalls').catch((error: unknown) => {
          if (!isDenied(error)) throw error;
          unlisted.push(
            `Firewall rules in the Shared VPC's host project ${host.projectId}: ${error.message}`,
          );
          return [];
        }),
      ),
    ]);
    return { parts: lists.flat(), unlisted };
  },

  decide: ({ parts }, context) => decideBalancers(parts, context),

  exists: (resource, session) =>
    existsById(resource, { ...session, google: projectOf(resource, session) }),

  remove(finding, attempt) {
    const { resource } = finding;
    const before = attempt.inventory.parts.find((part) => uidOf(part) === resource.uid);
    const evidence = (part?: Part) => [part?.description, part?.uses];
    return deleteChecked<ListedPart>(projectOf(resource, attempt), finding, (current) =>
      isDeepStrictEqual(evidence(toPart(resource.kind, current)), evidence(before))
        ? undefined
        : CHANGED,
    );
  },
};

async function listParts(google: Google, kind: string, collection: string): Promise<Part[]> {
  const listed = await (ONLY_GLOBAL.includes(collection)
    ? google.list<ListedPart>('compute', `${google.project}/global/${collection}`, 'items')
    : google.aggregated<ListedPart>(collection));
  return listed.map((item) => toPart(kind, item));
}

/** In a Shared VPC, firewall rules are in the network's project. Only GKE can say which that is. */
function hostProjects({ google, context }: GcpSession): Google[] {
  const paths = [
    context.cluster?.networkConfig?.network,
    ...earlier(context, 'Firewall').map(({ resource }) => resource.cloudId),
  ];
  const ids = new Set(paths.flatMap((path = '') => /^projects\/([^/]+)\//.exec(path)?.[1] ?? []));
  ids.delete(google.projectId);
  return [...ids].map((id) => googleFor(google.connection, google.signal, id));
}

function projectOf({ kind, cloudId = '' }: Resource, session: GcpSession): Google {
  const hosts = kind === 'Firewall' ? hostProjects(session) : [];
  return hosts.find(({ project }) => cloudId.startsWith(`${project}/`)) ?? session.google;
}
