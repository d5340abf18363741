// EKS Capabilities, which moto lacks.
import { LAB_ACCOUNT } from '../moto.ts';
import { refusal, type Guard } from './call.ts';
import type { EksExtras } from './strict-eks.ts';

const json = (body: object) => ({
  status: 200,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

export function eksCapabilities(extras: Map<string, EksExtras>): Guard {
  return async (call, next) => {
    const [, , cluster = '', , capabilityName = ''] = call.url.pathname.split('/');
    const names = extras.get(cluster)?.capabilities ?? new Set<string>();
    if (call.action === 'DeleteCluster' && names.size > 0)
      return refusal(call, 'ResourceInUseException', 'Cluster has capabilities attached', 409);
    if (call.action === 'ListCapabilities')
      return json({ capabilities: [...names].map((name) => ({ capabilityName: name })) });
    if (!call.action.endsWith('Capability')) return next(call);
    if (!names.has(capabilityName))
      return refusal(call, 'ResourceNotFoundException', 'No such capability', 404);
    if (call.method === 'DELETE') names.delete(capabilityName);
    const { region, accountId } = LAB_ACCOUNT;
    const arn = `arn:aws:eks:${region}:${accountId}:capability/${cluster}/ack/${capabilityName}/1`;
    return json({ capability: { capabilityName, arn, status: 'ACTIVE', createdAt: 1e9 } });
  };
}
