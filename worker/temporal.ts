import { Connection, isGrpcServiceError, type TLSConfig } from '@temporalio/client';
import type { TemporalSettings } from '../model/config/temporal.ts';
import { BadInput, messageOf } from '../model/errors.ts';
import { SEARCH_ATTRIBUTES } from '../workflows/contract.ts';
import { readUserFile } from './files.ts';
import type { Logger } from './log.ts';

const GRPC = { notFound: 5, alreadyExists: 6 };
const INDEXED_TYPES = { KEYWORD: 2, INT: 3 };
export const TYPE_NAMES = { KEYWORD: 'Keyword', INT: 'Int' };

/** What the client's connection and the worker's both take. */
export function connectionOptions({ address, apiKey, tls }: TemporalSettings) {
  return { address, apiKey, tls: typeof tls === 'object' ? readTls(tls) : tls };
}

function readTls(tls: Extract<TemporalSettings['tls'], object>): TLSConfig {
  const read = (field: 'caFile' | 'certFile' | 'keyFile') =>
    tls[field] ? readUserFile(tls[field], `temporal.tls.${field}: ${tls[field]}`) : undefined;
  const [crt, key] = [read('certFile'), read('keyFile')];
  return {
    serverNameOverride: tls.serverName,
    serverRootCACertificate: read('caFile'),
    clientCertPair: crt && key && { crt, key },
  };
}

/** Connects, and makes sure that the namespace exists. It changes nothing. */
export async function reachTemporal(settings: TemporalSettings): Promise<Connection> {
  const { address, namespace } = settings;
  const connection = Connection.lazy({
    ...connectionOptions(settings),
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
  });
  try {
    await connection.ensureConnected();
    await connection.workflowService.describeNamespace({ namespace });
  } catch (cause) {
    await connection.close();
    if (isGrpcServiceError(cause) && cause.code === GRPC.notFound) {
      throw new BadInput(`temporal.namespace: ${address} has no namespace ${namespace}`);
    }
    const hint = 'Check that it is running, and temporal.address, tls and apiKey in the config.';
    throw new Error(`Cannot use Temporal at ${address}: ${messageOf(cause)}\n${hint}`, { cause });
  }
  return connection;
}

/** Connects, and gives the namespace Unwind's search attributes. */
export async function connect(settings: TemporalSettings, log: Logger): Promise<Connection> {
  const connection = await reachTemporal(settings);
  try {
    await registerSearchAttributes(connection, settings.namespace, log);
  } catch (error) {
    await connection.close();
    throw error;
  }
  return connection;
}

export function isAnswering(connection: Connection, { namespace }: TemporalSettings) {
  return connection
    .withDeadline(Date.now() + 3000, () =>
      connection.workflowService.describeNamespace({ namespace }),
    )
    .then(Boolean, () => false);
}

type Services = Pick<Connection, 'workflowService' | 'operatorService'>;

const QUEUE_TYPES = { workflow: 1, activity: 2 };
/** A poll lasts a minute, and Temporal goes on listing a worker for five after its last. */
const POLL_AGE_MS = 120_000;

/** A lower bound: Temporal describes one partition of a queue, which a worker may not have polled. */
export async function countWorkers(
  { workflowService }: Pick<Services, 'workflowService'>,
  { namespace, taskQueue }: TemporalSettings,
): Promise<number> {
  const queues = await Promise.all(
    Object.values(QUEUE_TYPES).map((taskQueueType) =>
      workflowService.describeTaskQueue({
        namespace,
        taskQueue: { name: taskQueue },
        taskQueueType,
      }),
    ),
  );
  const since = Date.now() - POLL_AGE_MS;
  const recent = queues
    .flatMap(({ pollers }) => pollers)
    .filter(({ lastAccessTime }) => Number(lastAccessTime?.seconds) * 1000 > since);
  return new Set(recent.map(({ identity }) => identity)).size;
}

/** Temporal Cloud lets nobody list them through this API, but any reader may try one in a query. */
export function hasSearchAttribute(
  { workflowService }: Pick<Services, 'workflowService'>,
  namespace: string,
  name: string,
): Promise<boolean> {
  return workflowService
    .listWorkflowExecutions({ namespace, pageSize: 1, query: `${name} IS NOT NULL` })
    .then(Boolean, () => false);
}

export function searchAttributeCommand(namespace: string): string {
  const all = Object.values(SEARCH_ATTRIBUTES).map(
    (key) => `--name ${key.name} --type ${TYPE_NAMES[key.type]}`,
  );
  return `temporal operator search-attribute create --namespace ${namespace} ${all.join(' ')}`;
}

export async function registerSearchAttributes(
  { workflowService, operatorService }: Services,
  namespace: string,
  log: Pick<Logger, 'info'>,
): Promise<void> {
  for (const { name, type } of Object.values(SEARCH_ATTRIBUTES)) {
    if (await hasSearchAttribute({ workflowService }, namespace, name)) continue;
    try {
      const searchAttributes = { [name]: INDEXED_TYPES[type] };
      await operatorService.addSearchAttributes({ namespace, searchAttributes });
      log.info({ name, namespace }, 'Registered a search attribute');
    } catch (cause) {
      if (isGrpcServiceError(cause) && cause.code === GRPC.alreadyExists) continue;
      throw new Error(
        `Temporal's namespace ${namespace} lacks the search attribute ${name}, and Unwind could not add it (${messageOf(cause)}). Have an administrator run:\n` +
          `  ${searchAttributeCommand(namespace)}`,
        { cause },
      );
    }
  }
}
