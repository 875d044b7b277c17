// kubectl ends a port-forward when its pod goes, when it has been idle, and often when one request is cut short. So the
// client gets a port of ours, behind which the forward is opened again when it is next needed.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../lib/errors.ts";
import type { PortForward } from "./port-forward.ts";

const HOST = "127.0.0.1";
/** kubectl closes a connection a moment before it says why. */
const LAST_WORDS_MS = 1000;

export interface Tunnel {
  url: string;
  close(): Promise<void>;
}

/** As a gateway would, so that the client retries, and every surface then shows the cause. */
function refuse(client: Socket, cause: string): void {
  client.resume().end(`HTTP/1.1 502 Bad Gateway\r\nconnection: close\r\n\r\nthe port-forward was lost: ${cause}`);
}

function relay(client: Socket, { port, ended }: PortForward): void {
  const upstream = connect({ host: HOST, port, noDelay: true }).on("error", () => {});
  client.pipe(upstream).pipe(client, { end: false });
  client.on("close", () => upstream.destroy());
  upstream.on("close", async () => {
    if (upstream.bytesRead > 0) client.resume().end();
    else refuse(client, await Promise.race([ended, sleep(LAST_WORDS_MS, "the pod closed the connection")]));
  });
}

export async function openTunnel(first: PortForward, reopen: () => Promise<PortForward>): Promise<Tunnel> {
  let current: Promise<PortForward> | undefined;
  const keep = (opening: Promise<PortForward>): Promise<PortForward> => {
    const forget = (): void => {
      current = undefined;
    };
    opening.then(({ ended }) => ended).then(forget, forget);
    current = opening;
    return opening;
  };
  void keep(Promise.resolve(first));

  const server = createServer({ noDelay: true }, (client) => {
    client.on("error", () => {});
    (current ?? keep(reopen())).then(
      (forward) => client.destroyed || relay(client, forward),
      (error) => refuse(client, messageOf(error)),
    );
  });
  await once(server.listen(0, HOST), "listening");
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      server.close();
      // One that is still opening may take long, and ends with this process anyway.
      await Promise.race([current, undefined]).then(
        (forward) => forward?.stop(),
        () => {},
      );
    },
  };
}
