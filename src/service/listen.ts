import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { type AddressInfo, BlockList } from "node:net";
import { answerMalformedRequest } from "../api/http/errors.ts";
import { codeOf, ExplainedError } from "../lib/errors.ts";

interface Listener {
  url: string;
  /** Lets requests under way finish, for a few seconds at most. */
  close(): Promise<void>;
}

const DRAIN_MS = 3000;
// Longer than the minute after which most load balancers drop an idle connection, so they close it first.
const KEEP_ALIVE_MS = 75_000;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export async function listen(
  app: RequestListener,
  { host, port }: { host: string; port: number },
  guarded: boolean,
): Promise<Listener> {
  const cannotListen = (error: unknown): never => {
    const reason = codeOf(error) === "EADDRINUSE" ? "it is in use" : codeOf(error);
    throw new ExplainedError(`Cannot listen on ${host} port ${port}: ${reason}. Pass another --host or --port.`);
  };
  const { address, family } = await lookup(host).catch(cannotListen);
  if (!guarded && !LOOPBACK.check(address, family === 6 ? "ipv6" : "ipv4")) {
    throw new ExplainedError(
      `--host ${host} is reachable from other machines. Set --api-token, or --auth-proxy if a proxy in front authenticates.`,
    );
  }

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, app).on("clientError", answerMalformedRequest);
  await once(server.listen(port, address), "listening").catch(cannotListen);
  return {
    url: `http://${family === 6 ? `[${address}]` : address}:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(deadline);
    },
  };
}
