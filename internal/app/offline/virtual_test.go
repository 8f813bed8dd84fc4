package offline_test

import (
	"strings"
	"testing"
)

func TestDumpsOfVirtualThreads(t *testing.T) {
	const pool = "pool HikariCP spring.datasource.hikari.maximum-pool-size size 0, 1 of 4"
	for _, file := range []string{"21.txt", "21.json", "25.txt", "25.json"} {
		t.Run(file, func(t *testing.T) {
			dump := recorded(t, "virtual/spring-"+file)
			windows := strings.ReplaceAll(dump, "\n", "\r\n")
			for text, want := range map[string]string{dump: "UNKNOWN", windows: "UNKNOWN", dump + dump: "WARN sink-saturated/likely"} {
				o := observe(t, "", text)
				expect(t, o, want, `"billing"`, "Orders.store (example/shop/Orders.java:14)")
				if waits := asJSON(o.Threads); len(o.Threads) != 4 || !strings.Contains(waits, `"socket"`) || !strings.Contains(waits, `"polling"`) {
					t.Errorf("one writes, one waits and two poll: %s", waits)
				}
			}
			expectWaits(t, observe(t, "", dump+dump), pool)
			expectWaits(t, observe(t, "", dump, recorded(t, "virtual/metrics.txt")),
				"pool HikariCP HikariPool-1 spring.datasource.hikari.maximum-pool-size size 1, 1 of 4")
		})
	}
}

func TestLocksOfVirtualThreads(t *testing.T) {
	const reentrant = "java.util.concurrent.locks.ReentrantLock"
	for _, format := range []string{".txt", ".json"} {
		expectWaits(t, observe(t, "", recorded(t, "virtual/locks-21"+format)), "lock "+reentrant+" size 0, 2 of 6")
		o := observe(t, "", recorded(t, "virtual/locks-25"+format))
		expectWaits(t, o, "lock java.lang.StringBuilder size 0, 2 of 6; lock "+reentrant+"$NonfairSync size 0, 2 of 6")
		if threads := asJSON(o.Threads); !strings.Contains(threads, `"holder":"consumer-monitor-0"`) {
			t.Errorf("the holder is not named: %s", threads)
		}
	}
}

func TestThreadPrintIsSaidToLackVirtualThreads(t *testing.T) {
	for _, file := range []string{"print-21.txt", "print-25.txt"} {
		if o := observe(t, "", recorded(t, "virtual/"+file)); o.Threads != nil || !strings.Contains(asJSON(o.Gaps), "Thread.dump_to_file") {
			t.Errorf("%s: %s %s", file, asJSON(o.Threads), asJSON(o.Gaps))
		}
	}
}
