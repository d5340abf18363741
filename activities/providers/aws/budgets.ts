// Each budget is below the size and the refill rate of the token bucket that AWS keeps for its calls.
import type { Budget } from '../budget.ts';
import type { AwsAccount } from './settings.ts';

const ROUTE_53 = { requests: 4, perMs: 1000 };

/** Writes have their own, so that a deletion never waits behind listings after its last check. */
const RATES: Record<string, Record<'read' | 'write', Omit<Budget, 'key'>>> = {
  EC2: { read: { requests: 90, perMs: 5000 }, write: { requests: 20, perMs: 5000 } },
  'Elastic Load Balancing': {
    read: { requests: 30, perMs: 4000 },
    write: { requests: 8, perMs: 4000 },
  },
};

export function budgetFor(
  { accountId, budgetScale: scale }: AwsAccount,
  service: string,
  { hostname, port, body }: { hostname: string; port?: number; body?: unknown },
): Budget | undefined {
  const key = [accountId, service, hostname, port].join();
  if (service === 'Route 53') return { ...ROUTE_53, key, scale };
  const rates = RATES[service];
  if (!rates) return undefined;
  // Classic and other load balancers share a host, and each version of the API has its own buckets.
  const form = new URLSearchParams(String(body));
  const kind = form.get('Action')?.startsWith('Describe') ? 'read' : 'write';
  return { ...rates[kind], key: [key, form.get('Version'), kind].join(), scale };
}
