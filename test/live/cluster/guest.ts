import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../../../src/demo/programs/program.ts";
import { packagePath } from "../../../src/lib/package-root.ts";
import { toIso } from "../../../src/lib/time.ts";
import { writeImage } from "./image.ts";

export const LOAD_IMAGE = "live.test/load:1";
/** QEMU's addresses for the guest, and for the host's ports that the guest may reach. */
export const GUEST_ADDRESS = "10.0.2.15";
export const HOST_ADDRESS = "10.0.2.100";

const GUEST_FILES = packagePath("test/live/guest");
const POD_NETWORK = {
  cniVersion: "1.0.0",
  name: "pods",
  plugins: [{ type: "ptp", ipam: { type: "host-local", subnet: "10.244.0.0/24", routes: [{ dst: "0.0.0.0/0" }] } }],
};

export interface Guest {
  /** An empty folder for its disk and its console's log. */
  folder: string;
  /** More files, by their path in the guest. */
  files: Record<string, object>;
  /** More images, as `writeImage` makes them. */
  images: string[];
  /** What its clock says at boot. */
  bootTime: number;
  /** The guest's ports that the host reaches on loopback, and the host's loopback ports that the guest reaches. */
  guestPorts: number[];
  hostPorts: number[];
}

function folderFrom(script: string) {
  return execFileSync(script, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

function writeLoadImage(root: string, staging: string) {
  mkdirSync(join(staging, "bin"), { recursive: true });
  execFileSync("cc", ["-static", "-O1", "-o", join(staging, "bin/load"), join(GUEST_FILES, "load.c")]);
  cpSync(join(root, "usr/bin/busybox"), join(staging, "bin/date"));
  // For a pod that mounts the guest's /usr to run a program from it.
  for (const name of ["lib", "lib64"]) symlinkSync(`usr/${name}`, join(staging, name));
  writeImage(join(root, "opt/images/load.tar"), staging, [LOAD_IMAGE, "live.test/pause:1"], { Cmd: ["/bin/load"] });
}

function writeDisk({ folder, files, images }: Guest, system: string) {
  const [root, disk] = [join(folder, "root"), join(folder, "disk.img")];
  execFileSync("cp", ["--archive", system, root]);
  const put = (path: string, from: string) => cpSync(from, join(root, path), { dereference: true });
  put("init", join(GUEST_FILES, "init"));
  put("etc/live/containerd.toml", join(GUEST_FILES, "containerd.toml"));
  put("usr/bin/kubelet", findProgram("kubelet") ?? "kubelet, which must be on PATH");
  put("usr/bin/prometheus", join(folderFrom(packagePath("scripts/newer-servers.sh")), "prometheus"));
  for (const [index, image] of images.entries()) put(`opt/images/${index}.tar`, image);
  for (const [path, content] of Object.entries({ ...files, "etc/cni/net.d/pods.conflist": POD_NETWORK })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), JSON.stringify(content));
  }
  // What the packages' install scripts would have made.
  writeFileSync(join(root, "etc/passwd"), "root:x:0:0::/root:/bin/sh\n");
  writeFileSync(join(root, "etc/hosts"), "127.0.0.1 localhost\n");
  writeFileSync(join(root, "etc/resolv.conf"), "");
  mkdirSync(join(root, "opt/busybox"), { recursive: true });
  writeLoadImage(root, join(folder, "load"));
  execFileSync("mkfs.ext4", ["-q", "-d", root, disk, "8G"]);
  rmSync(root, { recursive: true });
  return disk;
}

/** Builds the guest's disk, and gives the arguments with which QEMU boots it in software, with no way out to a network. */
export function prepareGuest(guest: Guest): string[] {
  const system = folderFrom(join(GUEST_FILES, "unpack.sh"));
  const network = [
    "user,id=net,restrict=on",
    ...guest.guestPorts.map((port) => `hostfwd=tcp:127.0.0.1:${port}-${GUEST_ADDRESS}:${port}`),
    ...guest.hostPorts.map((port) => `guestfwd=tcp:${HOST_ADDRESS}:${port}-cmd:socat - TCP:127.0.0.1:${port}`),
  ];
  return [
    ...["-nodefaults", "-no-reboot", "-display", "none", "-serial", `file:${join(guest.folder, "console.log")}`],
    ...["-accel", "tcg,thread=multi", "-cpu", "max", "-smp", "2", "-m", "6G"],
    ...["-rtc", `base=${toIso(guest.bootTime).slice(0, -1)}`],
    ...["-kernel", join(system, "boot/vmlinuz")],
    ...[
      "-append",
      "root=/dev/nvme0n1 rw rootwait init=/init console=ttyS0 quiet mitigations=off net.ifnames=0 panic=1",
    ],
    // The kernel has NVMe and ext4 built in, so it needs no initrd.
    ...["-drive", `file=${writeDisk(guest, system)},format=raw,if=none,id=disk,cache=unsafe`],
    ...["-device", "nvme,drive=disk,serial=live"],
    ...["-netdev", network.join(","), "-device", "virtio-net-pci,netdev=net"],
  ];
}
