import type { Operations } from './operations.ts';
import {
  checkEtag,
  equal,
  newEtag,
  Refusal,
  under,
  type Answer,
  type Call,
  type Json,
  type Store,
  type Stored,
} from './store.ts';

export const BALANCER = 'Microsoft.Network/loadBalancers';
export const PUBLIC_IP = 'Microsoft.Network/publicIPAddresses';

const PARTS = [
  'frontendIPConfigurations',
  'backendAddressPools',
  'loadBalancingRules',
  'probes',
  'outboundRules',
  'inboundNatRules',
];

/** Makes each IP say which frontend holds it, as Azure derives that from the balancers. */
export function relinkIps(store: Store): void {
  const frontends = store
    .ofType(BALANCER)
    .flatMap(({ properties }): Json[] => properties.frontendIPConfigurations);
  for (const { id, properties } of store.ofType(PUBLIC_IP)) {
    const frontend = frontends.find((one) => equal(one.properties.publicIPAddress?.id, id));
    if (frontend) properties.ipConfiguration = { id: frontend.id };
    else if (/\/loadBalancers\//i.test(properties.ipConfiguration?.id ?? '')) {
      delete properties.ipConfiguration;
    }
  }
}

function checkReferences(store: Store, id: string, properties: Json): void {
  const parts = PARTS.flatMap((list): Json[] => properties[list] ?? []);
  if (!properties.frontendIPConfigurations?.length) {
    throw new Refusal(400, 'LoadBalancerMustHaveFrontend', `${id} has no frontend.`);
  }
  for (const { name, properties: part } of parts) {
    const references: (Json | undefined)[] = [
      part?.frontendIPConfiguration,
      part?.probe,
      part?.backendAddressPool,
      part?.publicIPAddress,
      ...(part?.frontendIPConfigurations ?? []),
    ];
    for (const to of references.flatMap((one) => one?.id ?? [])) {
      if (under(to, id) ? parts.some((one) => equal(one.id, to)) : store.get(to)) continue;
      throw new Refusal(400, 'InvalidResourceReference', `${to}, used by ${name}, was not found.`);
    }
  }
}

/** A PUT replaces the whole balancer: whatever the caller left out is lost. */
export function putBalancer(store: Store, operations: Operations, call: Call, old: Stored): Answer {
  checkEtag(call, old.etag);
  if (old.properties.provisioningState === 'Updating') {
    throw new Refusal(409, 'AnotherOperationInProgress', `${old.id} is being updated.`);
  }
  const { id, name, type } = old;
  const properties = { ...call.body?.properties, resourceGuid: old.properties.resourceGuid };
  checkReferences(store, id, properties);
  const target = store.put({ ...call.body, id, name, type, properties, etag: newEtag() });
  const headers = operations.start({ target, state: 'Updating', finish: () => relinkIps(store) });
  return { status: 200, headers, body: target };
}
