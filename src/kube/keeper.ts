// A program of its own, which runs kubectl until its input closes. That happens however its parent ends, even by SIGKILL.
import { spawn } from "node:child_process";

const kubectl = spawn("kubectl", process.argv.slice(2), { stdio: ["ignore", "inherit", "inherit"] });
const stop = (): void => void kubectl.kill("SIGKILL");

kubectl.on("error", (error) => console.error(error.message)).on("close", () => process.exit());
process.stdin.on("close", stop).resume();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
