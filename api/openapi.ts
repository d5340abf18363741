import swagger from '@fastify/swagger';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import manifest from '#package' with { type: 'json' };
import { BODY_LIMIT } from './body.ts';
import type { App } from './routes/route.ts';
import { NoBody, ProblemSchema } from './schemas.ts';

const PROBLEM = {
  description: 'An RFC 9457 problem document',
  content: { 'application/problem+json': { schema: ProblemSchema } },
};

/** Describes every route that is added afterwards, from the schemas that check its requests. */
export async function describeRoutes(app: App): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: {
        title: 'Unwind',
        version: manifest.version,
        description: `${manifest.description}. A request body is JSON of at most ${BODY_LIMIT} bytes.`,
      },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    },
    transform(route) {
      const access = route.route.config?.access ?? 'public';
      const { body, response, ...rest } = route.schema;
      const schema = {
        ...rest,
        body: body === NoBody ? undefined : body,
        response: { ...(response as object), default: PROBLEM },
        security: access === 'public' ? [] : [{ token: [] }],
        description: access === 'public' ? undefined : `Role: ${access.join(' or ')}.`,
      };
      return jsonSchemaTransform({ ...route, schema });
    },
  });
}
