import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { SourceSettings } from "../config/source-options.ts";
import { codeOf, ExplainedError } from "../lib/errors.ts";
import { type Address, type Cloud, cloudOf } from "./address.ts";
import type { OutgoingRequest, RequestHeaders, Signer } from "./types.ts";

/** Trimming also drops a byte order mark. */
export function readSettingFile(path: string, what: string): string {
  let content: string;
  try {
    content = readFileSync(path, "utf8").trim();
  } catch (error) {
    // The secret itself may have been given as the path, so a path is shown only if its folder exists.
    const isPath = dirname(path).length > 1 && existsSync(dirname(path));
    throw new ExplainedError(
      `Cannot read the ${what} file${isPath ? ` ${path}` : ""} (${codeOf(error)}). Check its path.`,
    );
  }
  if (content === "") throw new ExplainedError(`The ${what} file ${path} is empty.`);
  return content;
}

/** Throws unless the settings give one way to sign in at most. Returns the cloud to sign in to, if that is the way. */
export function chooseSignIn(settings: SourceSettings, address: Address): Cloud | undefined {
  const cloud = settings.prometheusCloud === "none" ? undefined : settings.prometheusCloud;
  const headers = [...settings.prometheusHeader, ...settings.prometheusHeaderFile];
  const user = settings.prometheusUser ?? address.user;
  const passwords = [settings.prometheusPassword, settings.prometheusPasswordFile, address.password].filter(Boolean);
  const ways = [
    (user || passwords.length > 0) && "basic auth",
    settings.prometheusToken && "a token",
    settings.prometheusTokenFile && "a token file",
    headers.some(({ name }) => name === "authorization") && "an Authorization header",
    cloud && `${cloud} credentials`,
  ].filter(Boolean);
  if (ways.length > 1) throw new ExplainedError(`${address.base} is given ${ways.join(" and ")}. Keep one of them.`);
  if (passwords.length > 1) throw new ExplainedError(`${address.base} is given more than one password. Keep one.`);
  if (passwords.length > 0 && !user && !address.password) {
    throw new ExplainedError(`${address.base} is given a password but no user. Set --prometheus-user.`);
  }
  return ways.length > 0 || settings.prometheusCloud ? cloud : cloudOf(new URL(address.base));
}

/** Makes each request's secret headers, and knows them again in a server's reply. */
export class Credentials {
  readonly #settings: SourceSettings;
  readonly #address: Address;
  readonly #cloud: Cloud | undefined;
  #cloudSigner: Promise<Signer> | undefined;

  constructor(settings: SourceSettings, address: Address) {
    this.#settings = settings;
    this.#address = address;
    this.#cloud = chooseSignIn(settings, address);
  }

  /** Files are read each time, since Kubernetes rotates them in place. */
  async sign(request: OutgoingRequest): Promise<{ headers: RequestHeaders; secrets: string[] }> {
    const settings = this.#settings;
    const headers: RequestHeaders = {};
    for (const { name, value } of settings.prometheusHeader) headers[name] = value;
    for (const { name, value } of settings.prometheusHeaderFile) headers[name] = readSettingFile(value, "header");

    const { prometheusPasswordFile: passwordFile, prometheusTokenFile: tokenFile } = settings;
    const user = settings.prometheusUser ?? this.#address.user ?? "";
    const password = passwordFile
      ? readSettingFile(passwordFile, "password")
      : (settings.prometheusPassword ?? this.#address.password ?? "");
    const token = tokenFile ? readSettingFile(tokenFile, "token") : settings.prometheusToken;
    if (user || password) headers.authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
    if (token) headers.authorization = `Bearer ${token.replace(/^Bearer\s+/i, "")}`;
    if (this.#cloud) Object.assign(headers, await this.#signForCloud(this.#cloud, request));

    for (const [name, value] of Object.entries(headers)) {
      if (/[^\t -~]/.test(value)) {
        throw new ExplainedError(`The ${name} header for ${this.#address.base} must be one line of ASCII text.`);
      }
    }
    const values = [...Object.values(headers), ...this.#address.parameters.map(([, value]) => value)];
    // A user with no password is how some services take a token.
    return { headers, secrets: [password || user, ...values.map((value) => value.replace(/^(Basic|Bearer) /i, ""))] };
  }

  async #signForCloud(cloud: Cloud, request: OutgoingRequest): Promise<RequestHeaders> {
    const { signerFor } = await import("./cloud.ts");
    this.#cloudSigner ??= signerFor(cloud, request.url, this.#settings.prometheusAwsRegion);
    return (await this.#cloudSigner)(request);
  }
}
