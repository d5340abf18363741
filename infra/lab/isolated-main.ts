// The first process in the network namespace that isolated.ts makes.
import { execFileSync, spawn } from 'node:child_process';
import { onLoopback, relay, socketFor } from './isolated.ts';

const [folder = '', ports = '', command = '', ...args] = process.argv.slice(2);
execFileSync('ip', ['link', 'set', 'lo', 'up']);
for (const port of ports.split(',').map(Number))
  await relay(onLoopback(port), socketFor(folder, port));
spawn(command, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
