import { createDecipheriv } from 'node:crypto';
import { gunzipSync } from 'node:zlib';

const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** Reads external-dns's encrypted ownership values. Nothing identifies one, so any failure means "not one". */
export function ownershipDecrypter(keyText: string): (value: string) => string | undefined {
  const key = Buffer.from(keyText, keyText.length === 32 ? 'utf8' : 'base64');
  return (value) => {
    const bytes = Buffer.from(value, 'base64');
    if (bytes.length <= NONCE_BYTES + TAG_BYTES) return undefined;
    try {
      const cipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, NONCE_BYTES));
      cipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      const packed = [cipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()];
      return gunzipSync(Buffer.concat(packed)).toString();
    } catch {
      return undefined;
    }
  };
}
