// The demo's four parts. Each returns whether it went as it should.
import { UnwindClient } from '../../../api/client.ts';
import { eventually } from '../process.ts';
import { LAB_TOKENS } from '../unwind.ts';
import type { DemoLab } from './lab.ts';
import type { Preview } from './previews.ts';
import { say } from './terminal.ts';

const NEEDS_APPROVAL = 4;

export async function removeWholePreview({ terminal }: DemoLab, preview: Preview) {
  const { name } = preview;
  say(`1. ${name} is a Helm release, an Argo CD Application and an OpenTofu stack.`);
  const code = await terminal.unwind(['down', name, '--yes']);
  return code === 0 && (await preview.standing()) === 0;
}

export async function removeBrokenPreview({ terminal }: DemoLab, preview: Preview) {
  const { name } = preview;
  say(`2. ${name} runs its own operator, and has an ALB whose controller is gone.`);
  if ((await terminal.unwind(['down', name, '--yes'])) !== NEEDS_APPROVAL) return false;
  const decision = await terminal.decide(name);
  await terminal.unwind(['receipt', name]);
  return decision === 'denied' || (await preview.standing()) === 0;
}

export async function finishDeletion({ terminal, server }: DemoLab, preview: Preview) {
  const { name } = preview;
  say(`3. Someone deletes ${name} by hand. Left alone, it would hang and leak its ALB.`);
  await terminal.kubectl(['delete', 'namespace', name, '--wait=false']);
  say('Nobody calls Unwind. It watches the cluster, and takes over after 3 seconds.');
  const client = new UnwindClient({ url: server.url, token: LAB_TOKENS.viewer });
  await eventually(`Unwind to adopt ${name}, and ask`, async () => {
    const { items } = await client.list('teardown', { name });
    return items.some(({ state }) => state === 'awaiting-approval');
  });
  await terminal.unwind(['status', name]);
  return (await terminal.decide(name)) === 'denied' || (await preview.standing()) === 0;
}

export async function refuseRemoval({ terminal }: DemoLab, { name }: Preview) {
  say(`4. Someone removes the operator of ${name}, which a Database still needs.`);
  const code = await terminal.kubectl(['delete', 'deployment', 'db-operator', '--namespace', name]);
  return code !== 0;
}
