// npm runs this on `npm ci`, on `npm pack`, and in the clone that it makes of a git URL.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const { npm_command: command, _PACOTE_NO_PREPARE_: fromGit } = process.env;
const packing = command === 'pack' || command === 'publish' || Boolean(fromGit);

if (existsSync('node_modules/typescript')) {
  const { status } = spawnSync(process.execPath, ['--no-deprecation', 'infra/build.js'], {
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) unbuilt(`the build failed under Node ${process.versions.node}`);
} else if (fromGit && process.env.npm_config_global === 'true') {
  console.error('npm cannot build a git URL with --global. Install the tarball from `npm pack`.');
  process.exitCode = 1;
} else {
  unbuilt('its development dependencies are not installed');
}

/** A checkout can be built later, but a package without its build is of no use. */
function unbuilt(reason) {
  console.error(`Unwind was not built: ${reason}. Run \`npm ci && npm run build\` with Node 24.`);
  if (packing) process.exitCode = 1;
}
