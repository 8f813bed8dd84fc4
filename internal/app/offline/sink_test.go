package offline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/capture"
)

// handlersOf keeps the threads of a recorded dump that were given one pool or lock. Of the three, one got it and two wait.
func handlersOf(t testing.TB, file, name string) []string {
	text := recorded(t, "pools/"+file)
	stacks := strings.Split(strings.NewReplacer("\n\"", "\n\x00\"", "\nThread ", "\n\x00Thread ").Replace(text), "\x00")
	stacks = slices.DeleteFunc(stacks, func(stack string) bool { return !strings.Contains(stack, `"consumer-`+name+"-") })
	if len(stacks) != 3 {
		t.Fatalf("%s has %d handlers of %s", file, len(stacks), name)
	}
	return stacks
}

func expectWaits(t *testing.T, o *observation.Observation, want string) {
	t.Helper()
	var got []string
	for _, w := range o.SinkWaits {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s size %d, %d of %d",
			w.Kind, w.Name, w.Pool, w.Setting, w.Size, w.Waiting, w.Handlers)), " "))
	}
	if got := strings.Join(got, "; "); got != want {
		t.Errorf("want %q, got %q", want, got)
	}
}

func TestRealPoolsAndLocks(t *testing.T) {
	for _, v := range []struct{ file, name, want string }{
		{"java.txt", "hikari", "pool HikariCP maximumPoolSize"},
		{"java.txt", "dbcp", "pool DBCP maxTotal"},
		{"java.txt", "tomcat", "pool Tomcat JDBC maxActive"},
		{"java.txt", "c3p0", "pool c3p0 maxPoolSize"},
		{"java.txt", "agroal", "pool Agroal maxSize (quarkus.datasource.jdbc.max-size)"},
		{"java.txt", "druid", "pool Druid maxActive"},
		{"java.txt", "http4", "pool Apache HttpClient maxConnPerRoute and maxConnTotal"},
		{"java.txt", "http5", "pool Apache HttpClient maxConnPerRoute and maxConnTotal"},
		{"java.txt", "jedis", "pool Jedis maxTotal"},
		{"java.txt", "own", "pool shop.SessionPool"},
		{"java.txt", "monitor", "lock java.lang.StringBuilder"},
		{"java.txt", "lock", "lock java.util.concurrent.locks.ReentrantLock$NonfairSync"},
		{"java.txt", "roomy", ""},
		{"java.txt", "future", ""},
		{"python.txt", "sqlalchemy", "pool SQLAlchemy pool_size"},
		{"python.txt", "psycopg", "pool psycopg max_size"},
		{"python.txt", "urllib3", "pool urllib3 maxsize (pool_maxsize in requests)"},
		{"python.txt", "redis", "pool redis-py max_connections"},
		{"go-sql-1.txt", "", "pool database/sql SetMaxOpenConns"},
		{"go-sql-2.txt", "", "pool database/sql SetMaxOpenConns"},
		{"go-mutex-1.txt", "", "lock sync.Mutex"},
		{"go-mutex-2.txt", "", "lock sync.Mutex"},
	} {
		t.Run(v.file+" "+v.name, func(t *testing.T) {
			dump := recorded(t, "pools/"+v.file)
			if v.name != "" {
				dump = strings.Join(handlersOf(t, v.file, v.name), "")
			}
			if v.want != "" {
				v.want += " size 0, 2 of 3"
			}
			expectWaits(t, observe(t, "", dump), v.want)
		})
	}
}

func hikariGauges(pool string, size, active, idle, pending int) string {
	return fmt.Sprintf("hikaricp_connections_max{pool=%[1]q} %[2]d\nhikaricp_connections_active{pool=%[1]q} %[3]d\n"+
		"hikaricp_connections_idle{pool=%[1]q} %[4]d\nhikaricp_connections_pending{pool=%[1]q} %[5]d\n", pool, size, active, idle, pending)
}

func TestWhenHandlersQueueForAPool(t *testing.T) {
	stacks := handlersOf(t, "java.txt", "hikari")
	two := strings.Join(stacks, "")
	waiter := slices.IndexFunc(stacks, func(stack string) bool { return strings.Contains(stack, "ConcurrentBag") })
	one := strings.Join(slices.Delete(stacks, waiter, waiter+1), "")
	none := strings.Join(handlersOf(t, "java.txt", "roomy"), "")
	const (
		unsized = "pool HikariCP maximumPoolSize size 0, "
		sized   = "pool HikariCP main maximumPoolSize size 2, "
		spring  = `spring_kafka_listener_seconds_count{name="billing-0",exception="none"} 9` + "\n"
		clients = `kafka_consumer_poll_idle_ratio_avg{client_id="consumer-billing-1"} 0` + "\n"
		others  = `kafka_consumer_poll_idle_ratio_avg{client_id="consumer-audit-1"} 0` + "\n"
		otel    = `db_client_connections_max{pool_name="jdbc:postgresql://me:canary@db"} 4` + "\n" +
			`db_client_connections_usage{pool_name="jdbc:postgresql://me:canary@db",state="used"} 4` + "\n"
	)
	full := hikariGauges("main", 2, 2, 0, 1)
	for name, v := range map[string]struct {
		inputs []string
		want   string
	}{
		"one handler, once":           {[]string{one}, ""},
		"one handler, twice":          {[]string{one, one}, unsized + "1 of 2"},
		"two dumps in five":           {[]string{one, none, none, one, none}, ""},
		"one handler and the metrics": {[]string{one, full}, sized + "1 of 2"},
		"one handler, none pending":   {[]string{one, hikariGauges("main", 2, 2, 0, 0)}, ""},
		"two handlers, none pending":  {[]string{two, hikariGauges("main", 2, 2, 0, 0)}, sized + "2 of 3"},
		"the pool cannot connect":     {[]string{two, hikariGauges("main", 10, 0, 0, 3)}, ""},
		"a connection changes hands":  {[]string{one, hikariGauges("main", 2, 1, 1, 1)}, sized + "1 of 2"},
		"one pool of two":             {[]string{two, hikariGauges("audit", 9, 1, 8, 0) + full}, sized + "2 of 3"},
		"either pool of two":          {[]string{two, hikariGauges("audit", 9, 9, 0, 4) + full}, unsized + "2 of 3"},
		"other threads wait":          {[]string{none, full}, ""},
		"metrics alone":               {[]string{full}, sized + "1 of 0"},
		"metrics alone, none pending": {[]string{hikariGauges("main", 2, 2, 0, 0)}, ""},
		"metrics of two groups":       {[]string{full + clients + others}, ""},
		"Spring's setting":            {[]string{full + clients + spring}, "pool HikariCP main spring.datasource.hikari.maximum-pool-size size 2, 1 of 0"},
		"a pool named by its URL":     {[]string{two, otel}, "pool HikariCP maximumPoolSize size 4, 2 of 3"},
	} {
		t.Run(name, func(t *testing.T) { expectWaits(t, observe(t, "billing", v.inputs...), v.want) })
	}
}

func TestHandlersQueueOnlyForOneLock(t *testing.T) {
	dump := func(handlers int, addresses ...string) (text string) {
		for i := range handlers {
			text += fmt.Sprintf("\"consumer-%d\" #%[1]d prio=5\n", i)
			if i < len(addresses) {
				text += "   java.lang.Thread.State: BLOCKED (on object monitor)\n\t- waiting to lock <" + addresses[i] + "> (a shop.Account)\n"
			}
			text += "\tat shop.Ledger.post(Ledger.java:40)\n\n"
		}
		return text
	}
	expectWaits(t, observe(t, "", dump(4, "0x1", "0x1")), "lock shop.Account size 0, 2 of 4")
	expectWaits(t, observe(t, "", dump(4, "0x1", "0x2")), "")
	expectWaits(t, observe(t, "", dump(40, "0x1", "0x1")), "")
}

func TestWaitsSurviveACapture(t *testing.T) {
	o := observe(t, "billing", hikariGauges("main", 2, 2, 0, 1))
	o.At = time.Unix(1e9, 0)
	file, err := capture.Encode(o, "test")
	ok(t, err)
	expectWaits(t, observe(t, "billing", string(file)), "pool HikariCP main maximumPoolSize size 2, 1 of 0")
}
