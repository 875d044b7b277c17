// Keeps a cache of a fixed size and replaces its entries. Arguments: LIBRARY PORT LIVE_MI ROUNDS
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	instrumentation "go.opentelemetry.io/contrib/instrumentation/runtime"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
)

var scratch []byte

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func entry() []byte {
	bytes := make([]byte, 4096)
	bytes[0] = 1
	return bytes
}

func main() {
	registry := prometheus.NewRegistry()
	switch os.Args[1] {
	case "client":
		registry.MustRegister(collectors.NewGoCollector())
	case "client-all":
		registry.MustRegister(collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.MetricsAll)))
	default:
		provider := metric.NewMeterProvider(metric.WithReader(must(exporter.New(exporter.WithRegisterer(registry)))))
		must(0, instrumentation.Start(instrumentation.WithMeterProvider(provider),
			instrumentation.WithMinimumReadMemStatsInterval(time.Second)))
	}
	go func() {
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[2], promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))
	}()

	cache := make([][]byte, must(strconv.Atoi(os.Args[3]))*256)
	for i := range cache {
		cache[i] = entry()
	}
	fmt.Println("ready")
	must(os.Stdin.Read(make([]byte, 1)))
	next := 0
	for range must(strconv.Atoi(os.Args[4])) {
		for range 1024 {
			scratch = entry()
		}
		for range 128 {
			cache[next%len(cache)] = entry()
			next++
		}
		time.Sleep(20 * time.Millisecond)
	}
	fmt.Println("done")
	must(io.ReadAll(os.Stdin))
	runtime.KeepAlive(cache)
}
