import type { Context } from '../runs/context.ts';
import type { App } from './route.ts';

export function metricsRoutes(_app: App, _context: Context): void {}
