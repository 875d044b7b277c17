import fc from "fast-check";
import { expect, test } from "vitest";
import type { DirectoryWorkload } from "../../src/collector/directory.ts";
import { ownerIn, topOwner } from "../../src/collector/owners.ts";
import { selectPods } from "../../src/collector/reader.ts";
import { matchersOf, type Selection } from "../../src/collector/selection.ts";
import { type Shard, shardAll, shardSome } from "../../src/collector/shards.ts";

const LABELS = { cluster: "cluster", namespace: "namespace", subject: "pod" };

function workload(namespace: string, name: string, podNames: string[], clusterLabel = ""): DirectoryWorkload {
  const made: DirectoryWorkload = {
    cluster: clusterLabel,
    clusterLabel,
    namespace,
    kind: "Deployment",
    name,
    pods: [],
  };
  made.pods = podNames.map((pod) => ({ namespace, pod, workload: made, link: "direct" }));
  return made;
}

const selects = ({ cluster, namespaces, podPrefixes }: Selection, owner: DirectoryWorkload, pod: string) =>
  (cluster ?? owner.clusterLabel) === owner.clusterLabel &&
  (namespaces.length === 0 || namespaces.includes(owner.namespace)) &&
  (podPrefixes?.some((prefix) => pod.startsWith(prefix)) ?? true);

function expectEachInOneShard(workloads: DirectoryWorkload[], shards: Shard[]) {
  expect(shards.reduce((count, shard) => count + shard.workloads.size, 0)).toBe(workloads.length);
  expect(new Set(shards.flatMap((shard) => [...shard.workloads])).size).toBe(workloads.length);
  for (const { selection, workloads: members } of shards) {
    expect([...members].every((member) => member.pods.every(({ pod }) => selects(selection, member, pod)))).toBe(true);
    expect(matchersOf(selection, LABELS).length).toBeLessThan(7000);
  }
}

test("every workload is in one shard, whose selection matches all its pods", () => {
  const name = fc.stringMatching(/^[ab.-]{1,6}$/);
  const workloads = fc.array(
    fc
      .tuple(
        fc.constantFrom("a", "b", "c"),
        name,
        fc.array(name, { minLength: 1, maxLength: 5 }),
        fc.constantFrom("", "x"),
      )
      .map((parts) => workload(...parts)),
    { maxLength: 40 },
  );
  fc.assert(
    fc.property(workloads, fc.integer({ min: 1, max: 20 }), (all, limit) => {
      expectEachInOneShard(all, shardAll(all, { namespaces: [] }, limit));
      expectEachInOneShard(all, shardSome(all, limit));
    }),
    { seed: 1 },
  );
});

test("one huge namespace gives few shards that barely overlap, and short queries", () => {
  const all = Array.from({ length: 20_000 }, (_, i) => workload("big", `svc-${i}`, [`svc-${i}-abc`, `svc-${i}-xyz`]));
  const shards = shardAll(all, { namespaces: [] }, 2500);
  expect(shards).toHaveLength(16);
  expectEachInOneShard(all, shards);
  expect(all.filter((member) => selects(shards[3]?.selection as Selection, member, `${member.name}-abc`))).toHaveLength(
    1250,
  );
  expectEachInOneShard(all, shardSome(all, 2500));
  for (const { selection } of selectPods(all.flatMap(({ pods }) => pods)))
    expect(matchersOf(selection, LABELS).length).toBeLessThan(7000);
});

test.each([
  ["backup-29707814", undefined, "CronJob/backup"],
  ["backup-29707814", { owner_kind: "<none>" }, "Job/backup-29707814"],
  ["backup-20260301", undefined, "Job/backup-20260301"],
  ["backup-29707814", { owner_kind: "ScaledJob", owner_name: "queue" }, "ScaledJob/queue"],
])("the Job %s with owner %j belongs to %s", (job, parent, expected) => {
  const { kind, name } = topOwner(
    "pod",
    ownerIn({ owner_kind: "Job", owner_name: job }),
    parent && ownerIn(parent as Record<string, string>),
  );
  expect(`${kind}/${name}`).toBe(expected);
});
