import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { eventually, removeFolder, scratchFolder } from '../../infra/lab/process.ts';

test('the demo removes three previews, refuses to remove an operator, and leaves nothing behind after Ctrl-C', async () => {
  const TMPDIR = scratchFolder('demo');
  const demo = spawn(process.execPath, ['infra/lab/demo/main.ts', '--keep'], {
    env: { ...process.env, TMPDIR },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (chunk) => (output += chunk));
  const programs = () =>
    execFileSync('ps', ['-A', '-ww', '-o', 'args'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(TMPDIR));

  try {
    await eventually(
      'the demo to finish',
      () => output.includes('until Ctrl-C') || demo.exitCode !== null,
      270_000,
    );
    const [, whole, broken, byHand, guarded] = output.split(/^# \d\. /m);
    expect(whole).toMatch(/completed/);
    expect(whole).not.toMatch(/Approval needed/);
    expect(broken).toMatch(/Approval needed.*unwind approve pr-1.*completed/s);
    expect(byHand).toMatch(
      /Approval needed.*unwind approve pr-3.*Removed LoadBalancer.*completed/s,
    );
    expect(guarded).toMatch(/denied the request.*Database pr-12\/orders/s);
    expect(output.match(/pr-\d+ +\d of \d resources left.*/g)).toEqual([
      'pr-1   0 of 9 resources left; its operator cleaned up Database/orders',
      "pr-2   0 of 8 resources left; its chart's pre-delete hook ran",
      'pr-3   0 of 7 resources left',
      'pr-12  9 of 9 resources left',
      'pr-22  8 of 8 resources left',
    ]);
    expect(programs().join()).toMatch(/kube-apiserver/);
  } finally {
    if (demo.kill('SIGINT')) await once(demo, 'exit');
  }

  await eventually('its programs to stop', () => programs().length === 0);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith('unwind-'))).toEqual([]);
  removeFolder(TMPDIR);
}, 300_000);
