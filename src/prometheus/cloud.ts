import { codeOf, ExplainedError, messageOf } from "../lib/errors.ts";
import { packageJson } from "../lib/package-root.ts";
import { awsRegionOf, type Cloud } from "./address.ts";
import { quoteSafely } from "./faults.ts";
import { FORM_TYPE, PrometheusError, type Signer } from "./types.ts";

async function awsSigner(server: URL, givenRegion: string | undefined): Promise<Signer> {
  const region = givenRegion ?? awsRegionOf(server);
  if (!region) throw new ExplainedError(`The URL ${server.origin} names no AWS region. Set --prometheus-aws-region.`);
  const [{ default: aws4 }, { defaultProvider }] = await Promise.all([
    import("aws4"),
    import("@aws-sdk/credential-provider-node"),
  ]);
  const credentials = defaultProvider({ clientConfig: { region } });
  return async ({ method, url, body }) => {
    const path = `${url.pathname}${url.search}`;
    const headers = body === undefined ? {} : { "content-type": FORM_TYPE };
    const signed = aws4.sign(
      { service: "aps", region, host: url.host, method, path, body, headers },
      await credentials(),
    );
    const added = Object.entries(signed.headers ?? {}).filter(([name]) => /^(authorization|x-amz-)/i.test(name));
    return Object.fromEntries(added.map(([name, value]) => [name.toLowerCase(), String(value)]));
  };
}

async function googleSigner(): Promise<Signer> {
  const { GoogleAuth } = await import("google-auth-library");
  // With no project given, the library would run gcloud and ask the metadata server for one. The URL names it.
  const auth = new GoogleAuth({ scopes: "https://www.googleapis.com/auth/monitoring.read", projectId: "unused" });
  return async () => Object.fromEntries(await auth.getRequestHeaders());
}

async function azureSigner(server: URL): Promise<Signer> {
  const { DefaultAzureCredential } = await import("@azure/identity");
  const credential = new DefaultAzureCredential();
  const domain = /\.azure\.(us|cn)$/.exec(server.hostname)?.[1] ?? "com";
  const scope = `https://prometheus.monitor.azure.${domain}/.default`;
  let access: { token: string; expiresOnTimestamp: number } | undefined;
  return async () => {
    // Some of the library's ways in, such as the az command, cache nothing.
    if (!access || access.expiresOnTimestamp < Date.now() + 120_000) access = await credential.getToken(scope);
    return { authorization: `Bearer ${access.token}` };
  };
}

const CLOUDS = {
  aws: { name: "AWS", library: "@aws-sdk/credential-provider-node", open: awsSigner },
  google: { name: "Google Cloud", library: "google-auth-library", open: googleSigner },
  azure: { name: "Azure", library: "@azure/identity", open: azureSigner },
} satisfies Record<Cloud, unknown>;

export async function signerFor(cloud: Cloud, server: URL, awsRegion: string | undefined): Promise<Signer> {
  const { name, library, open } = CLOUDS[cloud];
  const sign = await open(server, awsRegion).catch((error: unknown) => {
    if (codeOf(error) !== "ERR_MODULE_NOT_FOUND") throw error;
    const command = `npm install --global "${library}@${packageJson().peerDependencies[library]}"`;
    throw new ExplainedError(
      `Signing in to ${name} needs its SDK. Run: ${command} (without --global if rightsizer is installed in a project).`,
    );
  });
  return (request) =>
    sign(request).catch((error: unknown) => {
      // A parser's message quotes the text around the fault, which in a key file is the key.
      const cause = error instanceof SyntaxError ? "the credentials are not valid JSON" : messageOf(error);
      throw new PrometheusError("unauthorized", `Cannot sign in to ${name}: ${quoteSafely(cause, [])}`);
    });
}
