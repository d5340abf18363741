import { hkdfSync, randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { EncryptJWT, jwtDecrypt } from 'jose';
import { doc } from '../../activities/archive/archive.ts';
import type { ApiContext } from '../runs/context.ts';

const keyDoc = doc<string>('cookie-key', 'keys/cookies');

/** Encrypted cookies that every API server can read, so that none has to remember a session. */
export class SealedCookies {
  readonly #context: Pick<ApiContext, 'config' | 'archive'>;
  readonly #secure: boolean;
  #key: Uint8Array | undefined;

  constructor(context: Pick<ApiContext, 'config' | 'archive'>) {
    this.#context = context;
    this.#secure = /^https:/i.test(context.config.publicUrl ?? '');
  }

  /** A Set-Cookie value. The name is sealed in too, so one cookie cannot stand in for another. */
  async write(name: string, data: object, lifetimeMs: number): Promise<string> {
    const seconds = Math.ceil(lifetimeMs / 1000);
    const sealed = await new EncryptJWT({ data })
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .setAudience(name)
      .setExpirationTime(`${seconds}s`)
      .encrypt(await this.#readKey());
    return this.#header(name, sealed, seconds);
  }

  clear(name: string): string {
    return this.#header(name, '', 0);
  }

  /** Undefined if it is missing, expired or not this installation's. */
  async read<T>({ cookie = '' }: IncomingHttpHeaders, name: string): Promise<T | undefined> {
    const start = `${this.#fullName(name)}=`;
    const sealed = cookie
      .split(/; */)
      .find((pair) => pair.startsWith(start))
      ?.slice(start.length);
    if (!sealed) return undefined;
    const opened = jwtDecrypt<{ data: T }>(sealed, await this.#readKey(), { audience: name });
    return opened.then(
      ({ payload }) => payload.data,
      () => undefined,
    );
  }

  #header(name: string, value: string, seconds: number): string {
    const flags = `Path=/; HttpOnly; SameSite=Lax${this.#secure ? '; Secure' : ''}`;
    return `${this.#fullName(name)}=${value}; Max-Age=${seconds}; ${flags}`;
  }

  /** The prefix keeps a sibling host, such as a preview environment, from planting a cookie. */
  #fullName(name: string): string {
    return `${this.#secure ? '__Host-' : ''}unwind-${name}`;
  }

  async #readKey(): Promise<Uint8Array> {
    if (this.#key) return this.#key;
    const { config, archive } = this.#context;
    const secret =
      config.signingKey ?? (await archive.writeOnce(keyDoc, randomBytes(32).toString('hex')));
    return (this.#key = new Uint8Array(hkdfSync('sha256', secret, '', 'unwind/cookies/1', 32)));
  }
}
