import { Runtime, type InjectedSinks, type LogLevel } from '@temporalio/worker';
import type { LoggerSinks, WorkflowInfo } from '@temporalio/workflow';
import { idField, idIn, rememberedRun, rememberRun } from './run-ids.ts';

/** Gives each line that a workflow logs, and the SDK on its behalf, the run's id. */
export function workflowLogSinks(): InjectedSinks<LoggerSinks> {
  const at = (level: LogLevel) => ({
    fn({ runId, memo }: WorkflowInfo, message: string, fields?: Record<string, unknown>) {
      const id = idIn(memo) ?? rememberedRun(runId);
      if (id) rememberRun(runId, id);
      const all = { sdkComponent: 'workflow', ...fields, ...idField(id) };
      Runtime.instance().logger.log(level, message, all);
    },
  });
  return {
    defaultWorkerLogger: {
      trace: at('TRACE'),
      debug: at('DEBUG'),
      info: at('INFO'),
      warn: at('WARN'),
      error: at('ERROR'),
    },
  };
}
