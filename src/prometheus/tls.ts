import { X509Certificate } from "node:crypto";
import { Agent } from "node:https";
import { createSecureContext } from "node:tls";
import type { SourceSettings } from "../config/source-options.ts";
import { ExplainedError, messageOf } from "../lib/errors.ts";
import { readSettingFile } from "./credentials.ts";

export const KEEP_ALIVE = { keepAlive: true, timeout: 30_000 };

function readCertificates(path: string, what: string): string {
  const pem = readSettingFile(path, what);
  try {
    new X509Certificate(pem);
  } catch {
    throw new ExplainedError(`The ${what} file ${path} holds no certificate in PEM form.`);
  }
  return pem;
}

/** `anonymous` is for hosts that a redirect leads to: it trusts the same CAs, and shows no client certificate. */
export function httpsAgents(settings: SourceSettings): { identified: Agent; anonymous: Agent } {
  const { prometheusCaFile: caFile, prometheusCertFile: certFile, prometheusKeyFile: keyFile } = settings;
  if (keyFile && !certFile) throw new ExplainedError("A client key needs its certificate: set --prometheus-cert-file.");
  const trust = {
    ...KEEP_ALIVE,
    ...(caFile && { ca: readCertificates(caFile, "CA") }),
    ...(settings.prometheusInsecure && { rejectUnauthorized: false }),
  };
  const identity = certFile
    ? { cert: readCertificates(certFile, "client certificate"), key: readSettingFile(keyFile ?? certFile, "key") }
    : undefined;
  try {
    if (identity) createSecureContext(identity);
  } catch (error) {
    throw new ExplainedError(
      `${keyFile ?? certFile} does not hold the unencrypted PEM key of the client certificate (${messageOf(error)}). Check --prometheus-key-file.`,
    );
  }
  return { identified: new Agent({ ...trust, ...identity }), anonymous: new Agent(trust) };
}
