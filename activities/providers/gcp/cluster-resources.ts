import { recall } from '../../../model/cloud/scope.ts';
import type { CloudResources } from '../resource-type.ts';
import { googleFor } from './api.ts';
import type { GcpConnection } from './connection.ts';
import { openSession, type GcpSession } from './session.ts';

/** What all of Google Cloud's resource types share. */
export const clusterResources: Omit<CloudResources<GcpConnection, GcpSession>, 'types'> = {
  open: (connection, settings, scope, signal) =>
    openSession(googleFor(connection, signal), settings, scope),

  withSignal: async (session, signal) => ({
    ...session,
    google: googleFor(session.google.connection, signal),
  }),

  // Carries forward a deletion under way.
  review: async (findings, { context }) =>
    findings.map((finding) => ({
      ...finding,
      memo: { ...recall(context.scope, finding.resource.uid)?.memo, ...finding.memo },
    })),
};
