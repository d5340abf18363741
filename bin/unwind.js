#!/usr/bin/env node
// Plain JavaScript that an old Node can still read, so that it can say what is wrong.
import { spawn } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';

const NEEDED = 24;
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const main = new URL('../dist/cli/main.js', import.meta.url);
const toolsNode = beside('../.tools/bin/node');

function fail(message) {
  console.error(`error: ${message}`);
  process.exitCode = 1;
}

function runWith(node) {
  const child = spawn(node, process.argv.slice(1), { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => child.kill(signal));
  }
  child.on('error', (error) => fail(error.message));
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}

if (parseInt(process.versions.node, 10) >= NEEDED) {
  process.getBuiltinModule('node:module').enableCompileCache();
  if (existsSync(main)) void import(main.href);
  else fail('Unwind is not built yet. Run `npm run build`.');
} else if (existsSync(toolsNode) && realpathSync(toolsNode) !== realpathSync(process.execPath)) {
  runWith(toolsNode);
} else {
  fail(`Unwind needs Node ${NEEDED} or later, and this is Node ${process.versions.node}.`);
}
