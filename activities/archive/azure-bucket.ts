import { buffer } from 'node:stream/consumers';
import type { ArchiveOptions } from '../../model/config/operations.ts';
import { BadInput } from '../../model/errors.ts';
import { azureCredential } from '../providers/azure/credential.ts';
import { pageSize, type Bucket } from './bucket-store.ts';

const CALL_TIMEOUT_MS = 90_000;
const bounded = () => ({ abortSignal: AbortSignal.timeout(CALL_TIMEOUT_MS) });

export function openBlobContainer(name: string, options: ArchiveOptions): () => Promise<Bucket> {
  const { storageAccount, endpoint, connectionString } = options;
  if ([storageAccount, endpoint, connectionString].filter(Boolean).length !== 1) {
    throw new BadInput(
      'archiveOptions: azblob:// needs exactly one of storageAccount, endpoint and connectionString',
    );
  }
  return async () => {
    const container = (await connect(options)).getContainerClient(name);
    const blob = (key: string) => container.getBlockBlobClient(key);
    const upload = (key: string, data: Buffer, more = {}) =>
      blob(key).upload(data, data.length, {
        ...bounded(),
        ...more,
        blobHTTPHeaders: { blobContentType: 'application/json' },
      });
    // A missing container is a 404 too, and says nothing about the key.
    const unlessAbsent = unless('BlobNotFound');
    return {
      async get(key) {
        const reply = await blob(key).download(0, undefined, bounded()).catch(unlessAbsent);
        return reply?.readableStreamBody && buffer(reply.readableStreamBody);
      },
      async put(key, data) {
        await upload(key, data);
      },
      async create(key, data, writer) {
        const once = { conditions: { ifNoneMatch: '*' }, metadata: { writer } };
        const taken = unless('BlobAlreadyExists', 'ConditionNotMet');
        return (await upload(key, data, once).catch(taken)) !== undefined;
      },
      async writerOf(key) {
        return (await blob(key).getProperties(bounded()).catch(unlessAbsent))?.metadata?.writer;
      },
      async *list(prefix, wanted) {
        const listing = container.listBlobsByHierarchy('/', { prefix, ...bounded() });
        // The listing always starts at the prefix, so a later start wants the largest pages.
        const maxPageSize = pageSize(wanted.after ? {} : wanted);
        for await (const { segment } of listing.byPage({ maxPageSize })) {
          yield* segment.blobItems.map((item) => item.name);
        }
      },
      async *listAll(prefix) {
        for await (const item of container.listBlobsFlat({ prefix, ...bounded() })) yield item.name;
      },
      async delete(key) {
        await blob(key).delete(bounded()).catch(unlessAbsent);
      },
    };
  };
}

async function connect({ storageAccount, endpoint, connectionString, credential }: ArchiveOptions) {
  const { BlobServiceClient } = await import('@azure/storage-blob');
  const pipeline = { retryOptions: { maxTries: 5, retryDelayInMs: 250, maxRetryDelayInMs: 4000 } };
  if (connectionString) return BlobServiceClient.fromConnectionString(connectionString, pipeline);
  return new BlobServiceClient(
    endpoint ?? `https://${storageAccount}.blob.core.windows.net`,
    azureCredential({ provider: 'azure', subscriptionId: '', credential }),
    pipeline,
  );
}

function unless(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    // The reply to a HEAD has no body, so its code is only in a header.
    const { code, details } = error as { code?: string; details?: { errorCode?: string } };
    if (codes.includes(code ?? details?.errorCode ?? '')) return undefined;
    throw error;
  };
}
