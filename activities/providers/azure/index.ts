// Importing this loads no Azure SDK: each is loaded by the first call that needs it.
export { azureAccount } from './account.ts';
export { azureCredential } from './credential.ts';
export { azureDns } from './dns.ts';
export { azureProvider } from './cluster-resources.ts';
