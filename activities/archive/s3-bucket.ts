import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ListObjectsV2Request } from '@aws-sdk/client-s3';
import type { ArchiveOptions } from '../../model/config/operations.ts';
import { pageSize, type Bucket } from './bucket-store.ts';

const CONFLICT_ATTEMPTS = 6;

export function openS3Bucket(Bucket: string, options: ArchiveOptions): () => Promise<Bucket> {
  return async () => {
    const s3 = await connect(options);
    const object = (Key: string, Body: Buffer) => ({
      Bucket,
      Key,
      Body,
      ContentType: 'application/json',
    });
    async function* keys(query: Omit<ListObjectsV2Request, 'Bucket'>) {
      let ContinuationToken: string | undefined;
      do {
        const page = await s3.listObjectsV2({ Bucket, ...query, ContinuationToken });
        yield* (page.Contents ?? []).flatMap(({ Key }) => Key ?? []);
        ContinuationToken = page.NextContinuationToken;
      } while (ContinuationToken);
    }
    return {
      async get(Key) {
        // A missing bucket is a 404 too, and says nothing about the key.
        const reply = await s3.getObject({ Bucket, Key }).catch(unless('NoSuchKey'));
        return reply?.Body && Buffer.from(await reply.Body.transformToByteArray());
      },
      async put(key, data) {
        await s3.putObject(object(key, data));
      },
      async create(key, data, writer) {
        for (let attempt = 1; ; attempt++) {
          try {
            await s3.putObject({ ...object(key, data), IfNoneMatch: '*', Metadata: { writer } });
            return true;
          } catch (error) {
            const { name } = error as Error;
            if (name === 'PreconditionFailed') return false;
            // Another write to the key was under way, and may yet fail.
            if (name !== 'ConditionalRequestConflict' || attempt === CONFLICT_ATTEMPTS) throw error;
            await sleep(50 * attempt);
          }
        }
      },
      async writerOf(Key) {
        return (await s3.headObject({ Bucket, Key }).catch(unless('NotFound')))?.Metadata?.writer;
      },
      list: (Prefix, { after, limit }) =>
        keys({ Prefix, Delimiter: '/', StartAfter: after, MaxKeys: pageSize({ limit }) }),
      listAll: (Prefix) => keys({ Prefix }),
      async delete(Key) {
        await s3.deleteObject({ Bucket, Key });
      },
    };
  };
}

async function connect({ endpoint, region, pathStyle }: ArchiveOptions) {
  const { S3 } = await import('@aws-sdk/client-s3');
  const { env } = process;
  const custom = endpoint ?? (env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined);
  const ambient = new S3({}).config.region;
  return new S3({
    endpoint: custom,
    region: region ?? (await ambient().catch(() => env.AWS_DEFAULT_REGION || 'us-east-1')),
    followRegionRedirects: true,
    forcePathStyle: pathStyle ?? custom !== undefined,
    maxAttempts: 5,
    requestHandler: {
      httpsAgent: new Agent({ keepAlive: true, maxSockets: 50, proxyEnv: env }),
      connectionTimeout: 10_000,
      requestTimeout: 60_000,
      socketTimeout: 30_000,
      throwOnRequestTimeout: true,
    },
  });
}

function unless(name: string): (error: Error) => undefined {
  return (error) => {
    if (error.name === name) return undefined;
    throw error;
  };
}
