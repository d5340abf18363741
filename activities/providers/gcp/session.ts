// A cluster's share of a project, for one reconcile.
import type { CloudScope } from '../../../model/cloud/findings.ts';
import type { Google } from './api.ts';
import { getCluster, gkePath } from './gke.ts';
import type { GcpRuleContext } from './ownership/context.ts';
import type { GcpCloudSettings } from './settings.ts';

export interface GcpSession {
  google: Google;
  settings: GcpCloudSettings;
  context: GcpRuleContext;
}

export async function openSession(
  google: Google,
  settings: GcpCloudSettings,
  scope: CloudScope,
): Promise<GcpSession> {
  await google.verify();
  const { account, clusterName, location, allowDelete } = settings;
  const gke = settings.managed === 'gke';
  const cluster = gke ? await getCluster(google, gkePath(google, settings)) : undefined;
  const { projectId } = google;
  const context = { account, projectId, clusterName, location, gke, cluster, allowDelete, scope };
  return { google, settings, context };
}
