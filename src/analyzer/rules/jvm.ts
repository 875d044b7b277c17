import { describeBytes } from "../../model/quantity.ts";
import { type Draft, type PodDraft, report } from "../draft.ts";
import type { Why } from "../field-draft.ts";
import { hold, notLowered } from "../holds.ts";

const JAVA_WORDS = new Set(
  [
    "java jre jdk openjdk temurin corretto amazoncorretto zulu semeru sapmachine liberica ibmjava",
    "tomcat tomee jetty wildfly payara liberty maven gradle",
    "kafka zookeeper activemq artemis pulsar cassandra elasticsearch opensearch logstash solr neo4j hazelcast",
    "spark flink trino presto druid pinot hadoop hbase hive nifi debezium",
    "keycloak jenkins sonarqube nexus artifactory metabase graylog",
  ].flatMap((line) => line.split(" ")),
);
/** Tools that are named after the Java service they work on. */
const COMPANION = /exporter|operator|dashboards|proxy|reloader|curator/;
/** Containers through which another container's metrics are scraped. */
const RELAY = /exporter|jmx|metrics/;
const NEAR_LIMIT = 0.9;

/** The heap follows the limit: a higher one is filled, and a lower one fails with no OOM kill to show for it. */
export function holdJvmLimit(draft: Draft, pod: PodDraft): void {
  const sign = signOfJvm(draft, pod);
  if (!sign) return;
  const { limit } = draft.memory;
  const peakBytes = draft.usage.peakBytes ?? 0;
  const why: Why = {
    rule: "jvm",
    text: `This is a JVM (${sign}), whose heap follows the limit, so usage does not move the limit.`,
    reason: "a JVM's heap follows its limit",
    settings: ["jvm"],
  };
  const release = "Set the heap and the limit together by hand, or set `jvm: false` if the heap is fixed.";
  if (!hold(draft, { code: "jvm-heap", floors: notLowered(draft, ["memoryLimitBytes"]), why, release })) return;
  limit.restore(why);
  limit.holdAbove(peakBytes, {
    rule: "peak",
    text: `The window's peak of ${describeBytes(peakBytes)} is above today's limit, which must cover it.`,
    reason: `peak ${describeBytes(peakBytes)}`,
  });

  const isNearLimit = limit.current !== null && peakBytes > NEAR_LIMIT * limit.current;
  const figures = `It peaked at ${describeBytes(peakBytes)} with a limit of ${limit.describe(limit.current)}.`;
  const action = isNearLimit
    ? "Little is left beside the heap: lower -XX:MaxRAMPercentage, or fix -Xmx and raise the limit."
    : "To resize it, read the heap's use after garbage collection, and set -Xmx and the limit together.";
  const message = `This is a JVM (${sign}), so only an OOM kill moves its memory limit.`;
  report(
    draft,
    "jvm-heap",
    isNearLimit ? "warning" : "info",
    [message, peakBytes && figures, action].filter(Boolean).join(" "),
  );
}

function signOfJvm(draft: Draft, { workload, containers }: PodDraft): string | undefined {
  const { policy, facts } = draft;
  if (policy.jvm !== "auto") return policy.jvm ? "by configuration" : undefined;
  const namesItsSource = (label: string): boolean =>
    !RELAY.test(label) && containers.some((other) => other.facts.name === label && !other.injected);
  const mayBeSource = draft.type === "container" && !draft.injected;
  const exportsSeries = workload.jvmContainers.some(
    (label) => (label === facts.name && !draft.injected) || (mayBeSource && !namesItsSource(label)),
  );
  if (exportsSeries) return "its pod exports jvm_* series";
  return facts.image !== null && isJavaImage(facts.image) ? "by its image" : undefined;
}

function isJavaImage(image: string): boolean {
  const [name = "", tag = ""] = (image.split("@")[0]?.split("/").at(-1) ?? "").toLowerCase().split(":");
  if (COMPANION.test(name)) return false;
  return name.split(/[^a-z0-9]+/).some(isJavaWord) || /(^|[^a-z])(jdk|jre|openjdk|temurin|java)(?![a-z])/.test(tag);
}

function isJavaWord(word: string): boolean {
  return JAVA_WORDS.has(word.replace(/\d+$/, ""));
}
