import { makeTelemetryFilterString, Runtime, type LogLevel } from '@temporalio/worker';
import type { Logger } from './log.ts';
import { idField, rememberedRun } from './observe/run-ids.ts';

/** Sends the logs of Temporal's SDK, workflows and activities to `log`. Once for each process. */
export function installRuntime(log: Logger): void {
  const write = (level: LogLevel, message: string, fields: Record<string, unknown> = {}) => {
    // The SDK reports each change of a worker's state as news.
    const routine = level === 'INFO' && fields.sdkComponent === 'worker';
    // Each part of the SDK has its own name for the execution.
    const id = rememberedRun(fields.workflowRunId ?? fields.runId ?? fields.run_id);
    const method = routine ? 'debug' : (level.toLowerCase() as Lowercase<LogLevel>);
    log[method]({ ...idField(id), ...fields }, message);
  };
  const at = (level: LogLevel) => write.bind(undefined, level);
  Runtime.install({
    logger: {
      log: write,
      trace: at('TRACE'),
      debug: at('DEBUG'),
      info: at('INFO'),
      warn: at('WARN'),
      error: at('ERROR'),
    },
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
    },
    // The parts of a server stop in an order, which the SDK's own handlers would not keep.
    shutdownSignals: [],
  });
}
