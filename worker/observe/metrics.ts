// What one process counts for itself. What the whole installation is doing is in api/metrics.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

export const processMetrics = new Registry();
const registers = [processMetrics];

collectDefaultMetrics({ register: processMetrics });
// These gauges are named as counters are, and repeat others.
for (const name of ['handles', 'requests', 'resources']) {
  processMetrics.removeSingleMetric(`nodejs_active_${name}_total`);
}

export function activityMetrics() {
  return (activities ??= createActivityMetrics());
}

let activities: ReturnType<typeof createActivityMetrics> | undefined;

function createActivityMetrics() {
  return {
    ended: new Counter({
      name: 'unwind_activities_total',
      help: 'Activities that this worker has ended.',
      labelNames: ['activity', 'outcome'],
      registers,
    }),
    running: new Gauge({
      name: 'unwind_activities_running',
      help: 'Activities that this worker is running.',
      registers,
    }),
    seconds: new Histogram({
      name: 'unwind_activity_duration_seconds',
      help: 'How long activities took on this worker.',
      labelNames: ['activity'],
      buckets: [0.1, 0.5, 2, 10, 60, 300],
      registers,
    }),
  };
}
