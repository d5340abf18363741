import { z } from 'zod';
import { Duration, PlainName } from '../fields.ts';
import { EVENT_TYPES } from '../notify/notice.ts';

const shared = {
  url: z
    .string()
    .trim()
    .refine(
      (text) => /^https?:\/\/[^/@]+(\/|$)/i.test(text) && URL.canParse(text),
      'must be an http or https URL, with no user name or password',
    ),
  events: z
    .array(z.enum(EVENT_TYPES))
    .min(1)
    .default([...EVENT_TYPES]),
};

const Sink = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('slack'),
    ...shared,
    /** An approval's message gets Approve and Deny, which `auth.slack` answers. */
    buttons: z.boolean().optional(),
  }),
  z.strictObject({
    type: z.literal('webhook'),
    ...shared,
    secret: z
      .string()
      .trim()
      .regex(
        /^whsec_[A-Za-z0-9+/]{32,}={0,2}$/,
        'must be whsec_ and then 24 or more random bytes in base64 (openssl rand -base64 32)',
      ),
  }),
]);
export type Sink = z.infer<typeof Sink>;

export function hasButtons(sink: Sink): boolean {
  return sink.type === 'slack' && sink.buttons === true;
}

/** Where to announce what happens. */
export const notificationSettings = {
  notifications: z
    .strictObject({ sinks: z.record(PlainName, Sink), remindEvery: Duration.default('4h') })
    .optional(),
};
