// Object storage on loopback, for the archive.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { startMoto } from '../../infra/lab/moto.ts';
import { freePort, projectRoot, scratchFolder, startProgram } from '../../infra/lab/process.ts';

/** moto, with the bucket `archive`. */
export async function startS3() {
  const moto = await startMoto();
  const { ok } = await fetch(`${moto.endpoint}/archive`, { method: 'PUT' });
  if (!ok) throw new Error('moto made no bucket');
  return moto;
}

/** Azurite, with the container `archive`. */
export async function startAzurite() {
  const folder = scratchFolder('azurite');
  const port = await freePort();
  const key = randomBytes(32).toString('base64');
  const endpoint = `http://127.0.0.1:${port}/lab`;
  const flags = `--blobHost 127.0.0.1 --blobPort ${port} --disableTelemetry --inMemoryPersistence --skipApiVersionCheck --silent`;
  const program = await startProgram(
    process.execPath,
    [join(projectRoot, 'node_modules/.bin/azurite-blob'), ...flags.split(' ')],
    {
      log: join(folder, 'azurite.log'),
      cwd: folder,
      env: { AZURITE_ACCOUNTS: `lab:${key}` },
      ready: () => fetch(endpoint),
    },
  );
  const connectionString = `DefaultEndpointsProtocol=http;AccountName=lab;AccountKey=${key};BlobEndpoint=${endpoint}`;
  const { BlobServiceClient } = await import('@azure/storage-blob');
  await BlobServiceClient.fromConnectionString(connectionString).createContainer('archive');
  return { endpoint, connectionString, stop: () => program.stop() };
}
