import { sharedUntilAborted } from '../../shared-reading.ts';
import type { Aws } from './connection.ts';

/** One account's clients, with the signal of the work that they are doing. */
export interface AwsCall {
  aws: Aws;
  options: { abortSignal: AbortSignal };
}

/** The only way to call AWS, so that no request is made with another account's credentials. */
export async function verifiedCall(aws: Aws, abortSignal: AbortSignal): Promise<AwsCall> {
  await aws.ensureVerified(abortSignal);
  return { aws, options: { abortSignal } };
}

/** For a listing that is the same whichever teardown wants it. */
export function sharedListing<T>(
  { aws, options }: AwsCall,
  key: string,
  read: (session: AwsCall) => Promise<T>,
): Promise<T> {
  return sharedUntilAborted(aws, key, options.abortSignal, (abortSignal) =>
    read({ aws, options: { abortSignal } }),
  );
}
