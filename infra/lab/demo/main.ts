import { Command } from 'commander';
import { projectRoot } from '../process.ts';
import { LAB_TOKENS } from '../unwind.ts';
import { startDemoLab } from './lab.ts';
import { withChartAppAndStack, withDeadController, withOwnOperator } from './previews.ts';
import {
  finishDeletion,
  refuseRemoval,
  removeBrokenPreview,
  removeWholePreview,
} from './scenes.ts';
import { say } from './terminal.ts';

const { keep } = new Command('scripts/demo')
  .description('Boot the lab, and tear down three preview environments beside two that must stay.')
  .option('--keep', 'keep the lab up afterwards, until Ctrl-C')
  .parse()
  .opts<{ keep?: boolean }>();

// Exiting is what stops the lab's programs and removes their folders.
for (const [signal, code] of [
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGHUP', 129],
] as const) {
  process.on(signal, () => process.exit(code));
}

say('Booting a Kubernetes control plane, Argo CD, moto, Temporal and Unwind ...');
const lab = await startDemoLab();
const { server, cluster } = lab;
const previews = await Promise.all([
  withOwnOperator(lab, 'pr-1'),
  withChartAppAndStack(lab, 'pr-2'),
  withDeadController(lab, 'pr-3'),
  withOwnOperator(lab, 'pr-12'),
  withChartAppAndStack(lab, 'pr-22'),
]);
const [broken, whole, deletedByHand, ...neighbours] = previews;
console.log(
  `  Unwind       ${server.url}  (token: ${LAB_TOKENS.approver})\n  Temporal UI  ${server.temporal().uiUrl}`,
);
say('pr-12 and pr-22 are built like pr-1 and pr-2, and must not be touched.');

const results = [
  await removeWholePreview(lab, whole),
  await removeBrokenPreview(lab, broken),
  await finishDeletion(lab, deletedByHand),
  await refuseRemoval(lab, neighbours[0]),
];

say('Checked directly against Kubernetes and AWS:');
for (const preview of previews) {
  const { name, total } = preview;
  const left = await preview.standing();
  console.log(`  ${name.padEnd(6)} ${left} of ${total} resources left${preview.remark?.() ?? ''}`);
  if (neighbours.includes(preview)) results.push(left === total);
}

if (keep) {
  say('The lab stays up until Ctrl-C. In another terminal:');
  console.log(`  export PATH="${projectRoot}/.tools/bin:$PATH" KUBECONFIG=${cluster.kubeconfig}`);
  console.log(
    `  export UNWIND_URL=${server.url} UNWIND_TOKEN=${LAB_TOKENS.requester}  # to approve: ${LAB_TOKENS.approver}`,
  );
  console.log('  kubectl get all,databases,ingresses -n pr-12\n  bin/unwind.js plan pr-22');
  await new Promise(() => {});
}
await lab.stop();
process.exit(results.every(Boolean) ? 0 : 1);
