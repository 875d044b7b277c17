// As the Standard Webhooks specification has it, so that receivers can use its libraries.
import { createHmac } from "node:crypto";
import { ExplainedError } from "../../lib/errors.ts";

/** The libraries decode the secret from base64, with or without its prefix. */
export function signingKeyOf(secret: string): Buffer {
  const encoded = secret.replace(/^whsec_/, "");
  const key = Buffer.from(encoded, "base64");
  // Node skips what it cannot decode, which would give a key that no receiver has.
  const spelling = key.toString("base64");
  if (key.length === 0 || (encoded !== spelling && encoded !== spelling.replace(/=+$/, ""))) {
    throw new ExplainedError(
      "the signing key is not one line of base64, which Standard Webhooks libraries expect. Make one with `openssl rand -base64 32`",
    );
  }
  return key;
}

export function signedHeaders(key: Buffer, id: string, timestamp: number, body: string): Record<string, string> {
  const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": String(timestamp), "webhook-signature": `v1,${signature}` };
}
