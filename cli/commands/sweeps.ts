import type { Command } from 'commander';

export function registerSweeps(_program: Command): void {}
