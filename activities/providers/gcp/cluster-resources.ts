import { recall } from '../../../model/cloud/scope.ts';
import type { CloudResources } from '../resource-type.ts';
import { googleFor } from './api.ts';
import type { GcpConnection } from './connection.ts';
import { INGRESS_UID } from './ownership/cluster-ids.ts';
import type { ComputeInventory } from './ownership/context.ts';
import { computeListing } from './ownership/near-matches.ts';
import { replacement } from './resources/cluster.ts';
import { openSession, type GcpSession } from './session.ts';

const NEVER_SEEN =
  'Load balancers in Google Cloud: their names hold ids from inside the cluster, which Unwind did not record before it went.';

/** What all of Google Cloud's resource types share. */
export const clusterResources: Omit<
  CloudResources<GcpConnection, GcpSession, ComputeInventory>,
  'types'
> = {
  identitySource: INGRESS_UID,

  open: (connection, settings, scope, signal) =>
    openSession(googleFor(connection, signal), settings, scope),

  withSignal: async (session, signal) => ({
    ...session,
    google: googleFor(session.google.connection, signal),
  }),

  replacement,

  // Carries forward a deletion under way.
  review: async (findings, { context }) =>
    findings.map((finding) => ({
      ...finding,
      memo: { ...recall(context.scope, finding.resource.uid)?.memo, ...finding.memo },
    })),

  nearMatches: (inventory, { context }) => computeListing(inventory, context),

  notChecked: ({ unlisted }, { context: { scope } }) => [
    ...unlisted,
    ...(scope.identity ? [] : [NEVER_SEEN]),
  ],
};
