export type ConfiguredRun = { type: 'job'; namespace: string; spec: Record<string, unknown> };
