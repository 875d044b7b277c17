// The yardstick: Express sending ready bytes, with nothing else to do. It copies them from the service first.
import type { AddressInfo } from "node:net";
import express from "express";

process.once("message", async ({ url, paths }: { url: string; paths: string[] }) => {
  const bodies = new Map<string, Buffer>();
  for (const path of paths) bodies.set(path, Buffer.from(await (await fetch(url + path)).arrayBuffer()));
  // Hashing each body for an ETag would slow the yardstick down.
  const app = express().disable("etag");
  app.use((request, response) => void response.type("json").send(bodies.get(request.url)));
  const server = app.listen(0, "127.0.0.1", () => {
    process.send?.(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
});
process.on("disconnect", () => process.exit());
