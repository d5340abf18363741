// Compiles the product and bundles its workflows, so that a worker starts without webpack,
// and its web page.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

const root = resolve(import.meta.dirname, '..');
const out = resolve(process.argv[2] ?? join(root, 'dist'));

rmSync(out, { recursive: true, force: true });
execFileSync(join(root, 'node_modules/.bin/tsc'), ['-p', 'tsconfig.build.json', '--outDir', out], {
  cwd: root,
  stdio: 'inherit',
});
const { code } = await bundleWorkflowCode({
  workflowsPath: join(out, 'workflows/index.js'),
  logger: new DefaultLogger('ERROR'),
});
writeFileSync(join(out, 'workflow-bundle.js'), code);
await build({
  absWorkingDir: join(root, 'api/web'),
  entryPoints: [
    { in: 'main.tsx', out: 'app' },
    { in: 'styles/app.css', out: 'app' },
    'index.html',
    'icon.svg',
  ],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir: join(out, 'api/page'),
  bundle: true,
  minify: true,
  format: 'esm',
  logLevel: 'warning',
});
