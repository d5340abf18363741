import { aws } from './aws/index.ts';
import { azure } from './azure/index.ts';
import { cloudflare } from './cloudflare/index.ts';
import { gcp } from './gcp/index.ts';
import type { Provider } from './provider.ts';

/** Every provider. No other shared file names one. */
export const PROVIDERS: Provider[] = [aws, azure, cloudflare, gcp];
