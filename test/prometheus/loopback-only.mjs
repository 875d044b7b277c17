// Preloaded into commands that sign in to a cloud, whose libraries would otherwise be free to try a metadata address.
import { Socket } from "node:net";

const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  // Postgres's client calls it with a port and a host, and the others with options.
  const [first, second] = args.flat();
  const host = typeof first === "number" ? second : first.host;
  if (host !== "127.0.0.1") {
    console.error(`Refused to connect to ${host}`);
    process.exit(99);
  }
  return connect.apply(this, args);
};
