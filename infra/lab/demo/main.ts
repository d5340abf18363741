import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { styleText } from 'node:util';
import { Command } from 'commander';
import { startAws } from '../aws/index.ts';
import { startCluster } from '../kubernetes.ts';
import { defineKind } from '../manifests.ts';
import { projectRoot } from '../process.ts';
import { cliPath, LAB_TOKENS, labEnv, startUnwind } from '../unwind.ts';
import { buildPreview } from './preview.ts';

const { keep } = new Command('scripts/demo')
  .description('Boot the lab, and tear down a broken preview environment beside a healthy one.')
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
const say = (text: string) => console.log(`\n${styleText('magenta', `# ${text}`)}`);

say('Booting etcd, kube-apiserver, kube-controller-manager, moto, Temporal and Unwind ...');
const [cluster, aws] = await Promise.all([startCluster(), startAws()]);
const site = await aws.site('preview');
const { kubeconfig, context } = cluster;
const database = await defineKind(cluster.admin, 'Database', 'demo.example.com');
const [server, ours, neighbour] = await Promise.all([
  startUnwind({
    accounts: { dev: aws.account },
    clusters: { preview: { kubeconfig, context, ...site.settings } },
  }),
  buildPreview('pr-1', cluster, site, database),
  buildPreview('pr-12', cluster, site, database),
]);
console.log(
  `  Unwind       ${server.url}  (token: ${LAB_TOKENS.approver})\n  Temporal UI  ${server.temporal().uiUrl}`,
);

async function unwind(args: string[], token = LAB_TOKENS.requester): Promise<number | null> {
  const shown = args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ');
  console.log(`\n${styleText('bold', `$ unwind ${shown}`)}`);
  const child = spawn(process.execPath, [cliPath(), ...args], {
    env: labEnv({ UNWIND_URL: server.url, UNWIND_TOKEN: token }),
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  const stop = () => child.kill('SIGKILL');
  process.once('exit', stop);
  await once(child, 'exit');
  process.off('exit', stop);
  return child.exitCode;
}

async function askToApprove(): Promise<boolean> {
  if (!process.stdin.isTTY) {
    say('It has stopped for a person. With no terminal to ask at, the demo plays the approver.');
    return true;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  terminal.on('SIGINT', () => process.exit(130));
  say('It has stopped for a person, and that is you. Both pages above show it waiting.');
  const answer = await terminal.question('Remove the finalizer? [y/N] ').catch(() => '');
  terminal.close();
  return /^y/i.test(answer.trim());
}

say(
  'pr-1 runs its own operator, and has an ALB whose controller is gone. pr-12 must not be touched.',
);
const stopped = (await unwind(['down', 'pr-1', '--yes'])) === 4;
const approves = stopped && (await askToApprove());
if (stopped) {
  const decision = approves
    ? ['approve', 'pr-1', '--reason', 'the cloud is clean']
    : ['deny', 'pr-1', '--reason', 'not today'];
  await unwind(decision, LAB_TOKENS.approver);
  await unwind(['status', 'pr-1', '--wait']);
}
await unwind(['receipt', 'pr-1']);

const [left, intact] = [await ours.standing(), await neighbour.standing()];
say('Checked directly against Kubernetes and AWS:');
console.log(
  `  pr-1   ${left} of ${ours.total} resources left; its operator cleaned up ${ours.operator.cleaned.join() || 'nothing'}`,
);
console.log(`  pr-12  ${intact} of ${neighbour.total} resources left`);

if (keep) {
  say('The lab stays up until Ctrl-C. In another terminal:');
  console.log(`  export PATH="${projectRoot}/.tools/bin:$PATH" KUBECONFIG=${kubeconfig}`);
  console.log(
    `  export UNWIND_URL=${server.url} UNWIND_TOKEN=${LAB_TOKENS.requester}  # to approve: ${LAB_TOKENS.approver}`,
  );
  console.log('  kubectl get all,databases,ingresses -n pr-12\n  bin/unwind.js plan pr-12');
  await new Promise(() => {});
}
await server.stop();
await Promise.all([cluster.stop(), aws.stop()]);
process.exit(stopped && intact === neighbour.total && (left === 0 || !approves) ? 0 : 1);
