package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/source/pools"
)

// A poolFamily names the gauges of a pool, after their prefix. A gauge that has the label state is followed by its value.
type poolFamily struct{ library, prefix, size, active, idle, pending string }

var poolFamilies = []poolFamily{
	// Micrometer's, and HikariCP's own.
	{pools.HikariCP, "hikaricp_connections_", "max", "active", "idle", "pending"},
	{pools.HikariCP, "hikaricp_", "max_connections", "active_connections", "idle_connections", "pending_threads"},
	{pools.R2DBC, "r2dbc_pool_", "max_allocated_connections", "acquired_connections", "idle_connections", "pending_connections"},
	{pools.DatabaseSQL, "go_sql_", "max_open_connections", "in_use_connections", "idle_connections", ""},
	// Spring Boot's for any DataSource, and OpenTelemetry's old and new ones.
	{"", "jdbc_connections_", "max", "active", "idle", ""},
	{"", "db_client_connections_", "max", "usage used", "usage idle", "pending_requests"},
	{"", "db_client_connection_", "max", "count used", "count idle", "pending_requests"},
}

func isOfPool(line string) bool {
	return slices.ContainsFunc(poolFamilies, func(f poolFamily) bool { return strings.HasPrefix(line, f.prefix) })
}

// largestPool is far above any real one, and keeps a count within an int.
const largestPool = 1 << 30

func (r *Reader) addPool(s sample) {
	if !(s.value >= 0 && s.value < largestPool) {
		return
	}
	l := s.labels
	name := cmp.Or(l["pool"], l["pool_name"], l["db_client_connection_pool_name"], l["db_name"], l["name"])
	for _, f := range poolFamilies {
		gauge, found := strings.CutPrefix(strings.TrimSpace(s.name+" "+cmp.Or(l["state"], l["db_client_connection_state"])), f.prefix)
		which := slices.Index([]string{f.size, f.active, f.idle, f.pending}, gauge)
		if !found || gauge == "" || which < 0 {
			continue
		}
		// Prometheus's federation gives the pools of all instances together.
		id := strings.Join([]string{f.prefix, name, l["instance"], l["pod"]}, "\n")
		if r.pools[id] == nil {
			r.pools[id] = &pools.Gauge{Library: f.library, Pool: plainName(name)}
		}
		g := r.pools[id]
		*[]*int{&g.Size, &g.Active, &g.Idle, &g.Pending}[which] = int(s.value)
		r.samples++
	}
}

// plainName drops a name that may be a connection string, as OpenTelemetry gives to a pool that has none.
func plainName(name string) string {
	if strings.ContainsAny(name, ":/@=?;") {
		return ""
	}
	return name
}

// Pools gives those of a process that has a consumer of the group, or no consumer's metrics at all if unnamed is set.
func (r *Reader) Pools(o *observation.Observation, unnamed bool) (scraped pools.Scraped) {
	ours := r.clientsOf(o, unnamed)
	if len(ours) == 0 && (len(r.clients) > 0 || !unnamed) {
		return scraped
	}
	scraped.Alone, scraped.Spring = len(ours) == len(r.clients), len(r.listeners) > 0
	for _, id := range slices.Sorted(maps.Keys(r.pools)) {
		scraped.Gauges = append(scraped.Gauges, *r.pools[id])
	}
	// Those that name their library come first: a pool is often published twice.
	slices.SortStableFunc(scraped.Gauges, func(a, b pools.Gauge) int { return cmp.Compare(b.Library, a.Library) })
	return scraped
}
