// Package pools knows connection pools, and decides from dumps and metrics together whether handlers queue for one.
package pools

import (
	"slices"
	"strings"
)

// The libraries that publish metrics under a name of their own.
const (
	HikariCP    = "HikariCP"
	DatabaseSQL = "database/sql"
	R2DBC       = "R2DBC pool"
)

// A library only lends a pool its name and its setting. A wait is recognised without it.
type library struct {
	name string
	// mark is in the file or the symbol of a frame that waits for the pool.
	mark string
	// setting sizes the pool, and springSetting does so under Spring Boot.
	setting, springSetting string
	// database is true where metrics that name no library may be its.
	database bool
}

// libraries has each before those that it is built on.
var libraries = []library{
	{HikariCP, "com.zaxxer.hikari.", "maximumPoolSize", "spring.datasource.hikari.maximum-pool-size", true},
	{"DBCP", "org.apache.commons.dbcp2.", "maxTotal", "spring.datasource.dbcp2.max-total", true},
	{"Tomcat JDBC", "org.apache.tomcat.jdbc.", "maxActive", "spring.datasource.tomcat.max-active", true},
	{"c3p0", "com.mchange.", "maxPoolSize", "", true},
	{"Agroal", "io.agroal.", "maxSize (quarkus.datasource.jdbc.max-size)", "", true},
	{"Druid", "com.alibaba.druid.", "maxActive", "", true},
	{R2DBC, "io.r2dbc.pool.", "maxSize", "spring.r2dbc.pool.max-size", false},
	{"Jedis", "redis.clients.", "maxTotal", "spring.data.redis.jedis.pool.max-active", false},
	{"Commons Pool", "org.apache.commons.pool2.", "maxTotal", "", false},
	{"Apache HttpClient", "org.apache.hc.", "maxConnPerRoute and maxConnTotal", "", false},
	{"Apache HttpClient", "org.apache.http.", "maxConnPerRoute and maxConnTotal", "", false},
	{"MongoDB", "com.mongodb.", "maxPoolSize", "", false},
	{"SQLAlchemy", "sqlalchemy/", "pool_size", "", true},
	{"psycopg", "psycopg_pool/", "max_size", "", true},
	{"urllib3", "urllib3/", "maxsize (pool_maxsize in requests)", "", false},
	{"redis-py", "redis/connection.py", "max_connections", "", false},
	{"pgxpool", "/pgxpool.", "pool_max_conns", "", true},
	{"go-redis", "/go-redis/", "PoolSize", "", false},
	{DatabaseSQL, "database/sql.", "SetMaxOpenConns", "", true},
}

// LibraryOf names the library that some frames belong to, or is blank.
func LibraryOf(frames string) string {
	return find(func(l library) bool { return strings.Contains(frames, l.mark) }).name
}

func named(name string) library { return find(func(l library) bool { return l.name == name }) }

func find(is func(library) bool) library {
	if i := slices.IndexFunc(libraries, is); i >= 0 {
		return libraries[i]
	}
	return library{}
}

func (l library) sizedBy(spring bool) string {
	if spring && l.springSetting != "" {
		return l.springSetting
	}
	return l.setting
}
