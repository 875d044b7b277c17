import com.sun.net.httpserver.HttpServer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.instrumentation.jvm.JvmMetrics;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Keeps a cache of a fixed size and replaces its entries. Arguments: LIBRARY PORT LIVE_MI ROUNDS */
public class Service {
  static final int ENTRY_BYTES = 4096;
  static volatile byte[] scratch;

  public static void main(String[] args) throws Exception {
    int port = Integer.parseInt(args[1]);
    if (args[0].equals("micrometer")) serveMicrometer(port);
    if (args[0].equals("client")) {
      JvmMetrics.builder().register();
      HTTPServer.builder().inetAddress(InetAddress.getLoopbackAddress()).port(port).buildAndStart();
    }
    byte[][] cache = new byte[Integer.parseInt(args[2]) * 256][];
    for (int i = 0; i < cache.length; i++) cache[i] = new byte[ENTRY_BYTES];
    System.out.println("ready");
    System.in.read();
    int next = 0;
    for (int round = Integer.parseInt(args[3]); round > 0; round--) {
      for (int i = 0; i < 1024; i++) scratch = new byte[ENTRY_BYTES];
      for (int i = 0; i < 128; i++) cache[next++ % cache.length] = new byte[ENTRY_BYTES];
      Thread.sleep(20);
    }
    System.out.println("done");
    System.in.read();
    System.exit(cache.length > 0 ? 0 : 1);
  }

  static void serveMicrometer(int port) throws Exception {
    var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new JvmMemoryMetrics().bindTo(registry);
    new JvmGcMetrics().bindTo(registry);
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.createContext("/metrics", exchange -> {
      byte[] body = registry.scrape().getBytes();
      exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    });
    server.start();
  }
}
