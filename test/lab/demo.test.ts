import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { eventually, removeFolder, scratchFolder } from '../../infra/lab/process.ts';

test('the demo stops for its approval, removes pr-1 alone, and leaves nothing behind after Ctrl-C', async () => {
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
      150_000,
    );
    expect(output).toMatch(/Approval needed.*unwind approve pr-1.*completed/s);
    expect(output).toContain(
      'pr-1   0 of 8 resources left; its operator cleaned up Database/orders',
    );
    expect(output).toContain('pr-12  8 of 8 resources left');
    expect(programs().join()).toMatch(/kube-apiserver/);
  } finally {
    if (demo.kill('SIGINT')) await once(demo, 'exit');
  }

  await eventually('its programs to stop', () => programs().length === 0);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith('unwind-'))).toEqual([]);
  removeFolder(TMPDIR);
});
