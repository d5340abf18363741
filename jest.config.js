/** Lab files that only `./scripts/test --all` runs, so that CI stays under 20 minutes on two cores. */
const EXTENDED = [
  'access/scope',
  'aws/eks',
  'aws/load-balancers',
  'chaos',
  'demo',
  'operations/doctor',
  'operations/installation',
  'operations/retention',
  'shell/embedded',
  'shell/modes',
  'state/teardown',
  'sweep/clusters',
  'sweep/nightly',
  'teardown/aks',
  'teardown/broken-apis',
  'teardown/damaged-archive',
  'teardown/drain',
  'teardown/dying-workers',
  'teardown/eks',
  'teardown/gke',
  'teardown/hold',
  'teardown/reported-cases',
  'teardown/steps',
  'web/jobs',
  'web/large',
  'web/run',
].map((name) => `<rootDir>/test/lab/${name}.test.ts`);

const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2024' } }] },
  roots: ['<rootDir>/test'],
};
const lab = {
  ...shared,
  globalSetup: '<rootDir>/test/support/lab-setup.js',
  globalTeardown: '<rootDir>/test/support/lab-teardown.js',
};

export default {
  // Lab tests spend much of their time waiting on real controllers, so more workers than cores pay.
  maxWorkers: 3,
  testSequencer: '<rootDir>/test/support/sequencer.js',
  testTimeout: 180_000,
  projects: [
    { ...shared, displayName: 'unit', testMatch: ['<rootDir>/test/unit/**/*.test.ts'] },
    {
      ...lab,
      displayName: 'lab',
      testMatch: ['<rootDir>/test/lab/**/*.test.ts'],
      testPathIgnorePatterns: EXTENDED,
    },
    { ...lab, displayName: 'extended', testMatch: EXTENDED },
  ],
};
