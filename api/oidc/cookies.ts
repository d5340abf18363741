import { hkdfSync, randomBytes } from 'node:crypto';
import type { CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { EncryptJWT, jwtDecrypt } from 'jose';
import { doc } from '../../activities/archive/archive.ts';
import type { ApiContext } from '../runs/context.ts';

const keyDoc = doc<string>('cookie-key', 'keys/cookies');

/** Encrypted cookies that every API server can read, so that none has to remember a session. */
export class SealedCookies {
  readonly #context: Pick<ApiContext, 'config' | 'archive'>;
  readonly #options: CookieSerializeOptions;
  #key: Uint8Array | undefined;

  constructor(context: Pick<ApiContext, 'config' | 'archive'>) {
    this.#context = context;
    const secure = /^https:/i.test(context.config.publicUrl ?? '');
    this.#options = { path: '/', httpOnly: true, sameSite: 'lax', secure };
  }

  /** The name is sealed in too, so one cookie cannot stand in for another. */
  async write(reply: FastifyReply, name: string, data: object, lifetimeMs: number): Promise<void> {
    const seconds = Math.ceil(lifetimeMs / 1000);
    const sealed = await new EncryptJWT({ data })
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .setAudience(name)
      .setExpirationTime(`${seconds}s`)
      .encrypt(await this.#readKey());
    reply.setCookie(this.#fullName(name), sealed, { ...this.#options, maxAge: seconds });
  }

  clear(reply: FastifyReply, name: string): void {
    reply.clearCookie(this.#fullName(name), this.#options);
  }

  /** Undefined if it is missing, expired or not this installation's. */
  async read<T>({ cookies }: FastifyRequest, name: string): Promise<T | undefined> {
    const sealed = cookies[this.#fullName(name)];
    if (!sealed) return undefined;
    const opened = jwtDecrypt<{ data: T }>(sealed, await this.#readKey(), { audience: name });
    return opened.then(
      ({ payload }) => payload.data,
      () => undefined,
    );
  }

  /** The prefix keeps a sibling host, such as a preview environment, from planting a cookie. */
  #fullName(name: string): string {
    return `${this.#options.secure ? '__Host-' : ''}unwind-${name}`;
  }

  async #readKey(): Promise<Uint8Array> {
    if (this.#key) return this.#key;
    const { config, archive } = this.#context;
    const secret =
      config.signingKey ?? (await archive.writeOnce(keyDoc, randomBytes(32).toString('hex')));
    return (this.#key = new Uint8Array(hkdfSync('sha256', secret, '', 'unwind/cookies/1', 32)));
  }
}
