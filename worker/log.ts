import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import type { Config } from '../model/config/config.ts';

export type { Logger };

/** JSON lines, to stderr or to a file. */
export function createLog(level: Config['logLevel'], file?: string): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // A client library's error can hold its whole request, credentials included.
      serializers: { err: errorFields, error: errorFields },
      redact: { paths: ['taskToken'], remove: true },
    },
    destination({ dest: file ?? process.stderr.fd, sync: true, mode: 0o600 }),
  );
}

function errorFields(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  return { type: error.name, message: error.message, stack: error.stack };
}
