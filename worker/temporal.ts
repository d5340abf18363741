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

/** Connects, and makes sure that the namespace exists and has Unwind's search attributes. */
export async function connect(settings: TemporalSettings, log: Logger): Promise<Connection> {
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
  try {
    await registerSearchAttributes(connection, namespace, log);
  } catch (error) {
    await connection.close();
    throw error;
  }
  return connection;
}

type Services = Pick<Connection, 'workflowService' | 'operatorService'>;

export async function registerSearchAttributes(
  { workflowService, operatorService }: Services,
  namespace: string,
  log: Pick<Logger, 'info'>,
): Promise<void> {
  // Temporal Cloud lets nobody list them through this API, but any reader may try one in a query.
  const isUsable = (name: string) =>
    workflowService
      .listWorkflowExecutions({ namespace, pageSize: 1, query: `${name} IS NOT NULL` })
      .then(Boolean, () => false);

  for (const { name, type } of Object.values(SEARCH_ATTRIBUTES)) {
    if (await isUsable(name)) continue;
    try {
      const searchAttributes = { [name]: INDEXED_TYPES[type] };
      await operatorService.addSearchAttributes({ namespace, searchAttributes });
      log.info({ name, namespace }, 'Registered a search attribute');
    } catch (cause) {
      if (isGrpcServiceError(cause) && cause.code === GRPC.alreadyExists) continue;
      const all = Object.values(SEARCH_ATTRIBUTES).map(
        (key) => `--name ${key.name} --type ${TYPE_NAMES[key.type]}`,
      );
      throw new Error(
        `Temporal's namespace ${namespace} lacks the search attribute ${name}, and Unwind could not add it (${messageOf(cause)}). Have an administrator run:\n` +
          `  temporal operator search-attribute create --namespace ${namespace} ${all.join(' ')}`,
        { cause },
      );
    }
  }
}
