import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { requireOwnPage } from '../browser-guard.ts';
import type { Oidc } from '../oidc/oidc.ts';
import { Problem } from '../problem.ts';
import type { ApiContext } from '../runs/context.ts';
import type { SignInMethods } from '../schemas.ts';
import { anyone, type App } from './route.ts';
import { sendSignInFailure } from './web.ts';

const Begin = z.strictObject({
  issuer: z.string(),
  // The page's route and its filters, which have to fit in a cookie.
  to: z
    .string()
    .regex(/^\/[\w/-]{0,100}(\?[!-~]{0,500})?$/)
    .catch('/'),
});

const Callback = z.object({
  state: z.string().regex(/^[\w-]{1,100}$/, 'is not one that Unwind made'),
  code: z.string().optional(),
  iss: z.string().optional(),
  error: z.string().optional(),
});

export function signInRoutes(app: App, { config }: ApiContext, oidc: Oidc): void {
  const hidden = { config: anyone, schema: { hide: true } };
  const follow = async (reply: FastifyReply, location: Promise<string>) => {
    try {
      return reply.redirect(await location, 303);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return sendSignInFailure(reply, error);
    }
  };

  app.get('/auth/methods', hidden, async (): Promise<SignInMethods> => {
    const issuers = config.auth?.oidc.filter(({ signIn }) => signIn) ?? [];
    // The attempt's cookie has to be set on the host that the issuer sends the browser back to.
    const urlOf = (name: string) => `${config.publicUrl}/auth/sign-in?issuer=${name}`;
    return {
      required: config.auth !== undefined,
      issuers: issuers.map(({ name }) => ({ name, url: urlOf(name) })),
    };
  });
  app.get(
    '/auth/sign-in',
    { config: anyone, schema: { hide: true, querystring: Begin } },
    ({ query }, reply) => follow(reply, oidc.beginSignIn(reply, query.issuer, query.to)),
  );
  app.get(
    '/auth/callback',
    { config: anyone, schema: { hide: true, querystring: Callback } },
    ({ query }, reply) => follow(reply, oidc.finishSignIn(reply, query)),
  );
  app.post('/auth/sign-out', hidden, async ({ headers }, reply) => {
    requireOwnPage(headers);
    oidc.signOut(reply);
    return {};
  });
}
