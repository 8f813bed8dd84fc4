//go:build unix

package offline_test

import (
	"io"
	"runtime"
	"syscall"
	"testing"

	"kafkalag/internal/app/offline"
)

func cpuSeconds(b *testing.B) float64 {
	var used syscall.Rusage
	ok(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return float64(used.Utime.Nano()+used.Stime.Nano()) / 1e9
}

// BenchmarkLogs reads 100 MB of each log, repeated. It gives the speed by CPU time, which other work does not distort, and the heap that is kept.
func BenchmarkLogs(b *testing.B) {
	const size = 100e6
	texts := map[string]func() string{
		"a million distinct errors": func() string { return distinctErrors(1_000_000) },
		"python":                    func() string { return recorded(b, "errors/kafka-python-advertised.log") },
		"sarama":                    func() string { return recorded(b, "errors/sarama-advertised.log") },
	}
	for _, name := range []string{"broker-4.4.0", "java-4.4.0", "spring", "spring-ecs"} {
		texts[name] = func() string { return logOf(b, name) }
	}
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			text := text()
			var before, after runtime.MemStats
			var evidence *offline.Evidence
			runtime.GC()
			runtime.ReadMemStats(&before)
			began := cpuSeconds(b)
			for b.Loop() {
				var err error
				evidence, err = offline.Read(b.Context(), "", offline.Input{Reader: io.LimitReader(&endless{text: text}, size)})
				ok(b, err)
			}
			b.ReportMetric(size/1e6*float64(b.N)/(cpuSeconds(b)-began), "MB/CPU-s")
			runtime.GC()
			runtime.ReadMemStats(&after)
			b.ReportMetric((float64(after.HeapAlloc)-float64(before.HeapAlloc))/1e6, "MB-kept")
			runtime.KeepAlive([]any{evidence, text})
		})
	}
}
