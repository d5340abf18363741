export { awsAccount } from './account.ts';
export { connectAws } from './connection.ts';
export { awsProvider } from './cluster-resources.ts';
export { route53 } from './dns.ts';
