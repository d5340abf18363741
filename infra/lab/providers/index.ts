import { startAws } from '../aws/index.ts';
import { awsFixture } from './aws.ts';
import { azureFixture } from './azure.ts';
import { cloudflareFixture } from './cloudflare.ts';
import type { ProviderFixture } from './fixture.ts';
import { gcpFixture } from './gcp.ts';

/** By provider id. The contract suite fails if a provider has none. */
export const FIXTURES: Record<string, () => Promise<ProviderFixture>> = {
  aws: async () => awsFixture(await startAws()),
  azure: azureFixture,
  cloudflare: cloudflareFixture,
  gcp: gcpFixture,
};
