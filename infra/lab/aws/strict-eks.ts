// EKS's order of deletion, its protection and its slowness, and endpoints that lead to the lab.
import { refusal, type Call, type Guard, type Reply } from './call.ts';
import type { LabClients } from './clients.ts';

/** What moto does not keep about a cluster. */
export interface EksExtras {
  /** The lab cluster that stands behind it. */
  kubernetes?: { server: string; ca: string };
  deletionProtection?: boolean;
  /** Their names. One that is deleted leaves the set. */
  capabilities?: Set<string>;
  vpcId?: string;
  /** Runs as the cluster goes, such as to stop its API server. */
  onDeleted?: () => unknown;
}

/** How many times something that is being deleted is read as DELETING. */
const READS_WHILE_DELETING = 2;

export function strictEks({ eks }: LabClients, extras: Map<string, EksExtras>): Guard {
  const deleting = new Map<string, { reads: number; finish: () => Promise<unknown> }>();

  async function whyNot(call: Call, clusterName: string): Promise<Reply | undefined> {
    const inUse = (why: string) => refusal(call, 'ResourceInUseException', why, 409);
    if (call.action === 'DeleteFargateProfile') {
      const busy = [...deleting.keys()].some((path) => path.includes(`/${clusterName}/fargate-`));
      return busy ? inUse('Another Fargate profile is being deleted') : undefined;
    }
    if (call.action !== 'DeleteCluster') return undefined;
    if (extras.get(clusterName)?.deletionProtection) {
      return refusal(call, 'InvalidRequestException', 'Deletion protection is enabled');
    }
    const { nodegroups = [] } = await eks.listNodegroups({ clusterName });
    const { fargateProfileNames = [] } = await eks.listFargateProfiles({ clusterName });
    const attached = [...nodegroups, ...fargateProfileNames];
    return attached.length > 0 ? inUse(`The cluster still has ${attached.join(', ')}`) : undefined;
  }

  return async (call, next) => {
    if (call.service !== 'eks') return next(call);
    const path = call.url.pathname;
    const [, , name = ''] = path.split('/');
    const extra = extras.get(name) ?? {};

    if (call.action === 'UpdateClusterConfig') {
      const { deletionProtection } = JSON.parse(call.body) as EksExtras;
      extra.deletionProtection = deletionProtection ?? extra.deletionProtection;
    }
    if (call.method === 'DELETE') {
      const current = await next({ ...call, method: 'GET' });
      if (current.status !== 200) return current;
      const refused = await whyNot(call, name);
      if (refused) return refused;
      let finished: Promise<unknown> | undefined;
      const remove = async () => {
        if (call.action === 'DeleteCluster') await extra.onDeleted?.();
        await next(call);
        deleting.delete(path);
      };
      if (!deleting.has(path))
        deleting.set(path, { reads: 0, finish: () => (finished ??= remove()) });
      return amend(current, { status: 'DELETING' });
    }

    // moto fails with a 500 when it lists the parts of a missing cluster.
    if (name && call.action.startsWith('List')) {
      const cluster = await next({ ...call, url: new URL(`/clusters/${name}`, call.url) });
      if (cluster.status !== 200) return cluster;
    }
    const going = call.method === 'GET' ? deleting.get(path) : undefined;
    if (going && ++going.reads > READS_WHILE_DELETING) await going.finish();
    const reply = await next(call);
    if (reply.status !== 200 || !call.action.startsWith('Describe')) return reply;
    const ofCluster = call.action === 'DescribeCluster' && {
      // moto invents a public host name, which nothing may ever be pointed at.
      endpoint: extra.kubernetes?.server ?? 'https://127.0.0.1:1',
      certificateAuthority: { data: btoa(extra.kubernetes?.ca ?? '') },
      deletionProtection: extra.deletionProtection ?? false,
      resourcesVpcConfig: { vpcId: extra.vpcId },
    };
    return amend(reply, { ...ofCluster, ...(going && { status: 'DELETING' }) });
  };
}

function amend(reply: Reply, fields: object): Reply {
  const [[key, value]] = Object.entries(JSON.parse(reply.body) as object) as [[string, object]];
  return { ...reply, body: JSON.stringify({ [key]: { ...value, ...fields } }) };
}
