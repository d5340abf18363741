import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { GuardCache } from '../../model/guard/cache.ts';

export function guardMetrics(cache: GuardCache) {
  const registry = new Registry();
  const registers = [registry];
  const gauge = (name: string, help: string, read: () => number) => {
    const metric: Gauge = new Gauge({ name, help, registers, collect: () => metric.set(read()) });
  };
  gauge(
    'unwind_guard_cached_objects',
    'Objects that the guard remembers.',
    () => cache.controllers.size + cache.objects.size,
  );
  gauge(
    'unwind_guard_unwatched_kinds',
    'Kinds that the guard cannot see at present. It is 1 until discovery has answered.',
    () => (cache.undiscovered ? 1 : cache.gaps.size),
  );
  return {
    registry,
    reviews: new Counter({
      name: 'unwind_guard_reviews_total',
      help: 'Reviews that the guard has answered. In warn mode, what it would refuse counts as refused.',
      labelNames: ['outcome'],
      registers,
    }),
    seconds: new Histogram({
      name: 'unwind_guard_review_duration_seconds',
      help: 'How long reviews took.',
      buckets: [0.001, 0.005, 0.02, 0.1, 1],
      registers,
    }),
  };
}
