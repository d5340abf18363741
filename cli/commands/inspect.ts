import type { Command } from 'commander';

export function registerInspections(_program: Command): void {}
