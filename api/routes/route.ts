import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { Role } from '../../model/config/auth.ts';
import type { Principal } from '../principal.ts';

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The roles of which the caller needs one. Every route must say. */
    access?: readonly Role[] | 'public';
  }
  interface FastifyRequest {
    principal: Principal;
  }
}

export const anyone = { access: 'public' } as const;
export const viewers = { access: ['viewer'] } as const;
export const requesters = { access: ['requester'] } as const;
export const approvers = { access: ['approver'] } as const;
