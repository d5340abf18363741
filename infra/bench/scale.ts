// One very large environment, at two sizes, beside a crowded account. See docs/performance.md.
import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { UnwindClient } from '../../api/client.ts';
import { startAws } from '../lab/aws/index.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { configMap, namespace } from '../lab/manifests.ts';
import { tool } from '../lab/process.ts';
import { LAB_TOKENS, startUnwind } from '../lab/unwind.ts';
import { createAll, follow, peakMemoryMiB, seconds } from './measure.ts';

const { values } = parseArgs({
  options: {
    objects: { type: 'string', default: '12500,50000' },
    balancers: { type: 'string', default: '500' },
  },
});
process.on('SIGINT', () => process.exit(130));

const [cluster, aws] = await Promise.all([startCluster(), startAws()]);
const { admin, kubeconfig, context } = cluster;
const site = await aws.site('preview');
for (let n = 0; n < Number(values.balancers); n++) {
  await site.network.balancer(
    `other-${n}`,
    { 'elbv2.k8s.aws/cluster': 'preview', 'ingress.k8s.aws/stack': `other-${n}/web` },
    {},
  );
}
const server = await startUnwind({
  logLevel: 'warn',
  accounts: { dev: aws.account },
  controllers: [{ name: 'gone-operator', finalizers: ['gone.example.com/cleanup'] }],
  clusters: { preview: { kubeconfig, context, ...site.settings } },
});
const [requester, approver] = [LAB_TOKENS.requester, LAB_TOKENS.approver].map(
  (token) => new UnwindClient({ url: server.url, token }),
) as [UnwindClient, UnwindClient];

console.log(
  '| Objects | With finalizers | To approval | To the end | Peak memory | History |\n|---|---|---|---|---|---|',
);
for (const objects of values.objects.split(',').map(Number)) {
  const name = `scale-${objects}`;
  const held = { finalizers: ['gone.example.com/cleanup'] };
  await admin.create(namespace(name));
  await createAll(
    admin,
    Array.from({ length: objects }, (_, n) =>
      configMap(`${name}/item-${n}`, n % 25 === 0 ? held : undefined),
    ),
  );

  const { id } = await requester.tearDown({ name, cluster: 'preview' });
  const toApproval = await seconds(() => follow(requester, id, 'awaiting-approval'));
  const [approval] = (await requester.run(id)).approvals;
  await approver.decide(id, approval?.id ?? '', { decision: 'approve', reason: 'benchmark' });
  const toEnd = toApproval + (await seconds(() => follow(requester, id)));

  const describe = [
    'workflow',
    'describe',
    '-w',
    `teardown/preview/${name}`,
    '-o',
    'json',
    '--address',
    server.temporal().address,
  ];
  const { workflowExecutionInfo: info } = JSON.parse(
    execFileSync(tool('temporal'), describe, { encoding: 'utf8' }),
  ) as {
    workflowExecutionInfo: { historyLength: string; historySizeBytes: string };
  };
  const history = `${info.historyLength} events, ${Math.round(Number(info.historySizeBytes) / 1024)} KiB`;
  console.log(
    `| ${objects} | ${approval?.targets.length} | ${toApproval.toFixed(0)} s | ${toEnd.toFixed(0)} s | ${peakMemoryMiB(server.pid())} MiB | ${history} |`,
  );
}
await server.stop();
process.exit();
