package dump

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"kafkalag/internal/observation"
	"kafkalag/internal/text/lazy"
)

// A frame is one call of a stack. own is true outside the runtime and well-known libraries.
type frame struct {
	observation.Location
	own bool
}

// The patterns admit only names, so that no argument or local variable can leave.
var (
	javaCall   = lazy.Regexp(`^at (?:[\w.@-]{0,80}/){0,2}([\w$.]{1,300}\.[\w$<>-]{1,100}) ?\((?:[\w.@+-]{0,80}/){0,2}([\w$. -]{1,100})(?::(\d{1,7}))?\)`)
	pythonCall = lazy.Regexp(`^([\w<>.]{1,100}) \(([\w./\\:@+ <>-]{1,300}?):(\d{1,7})\)$`)
	goCall     = lazy.Regexp(`^([\w./%~-]{1,300}\.(?:\(\*?[\w\[\].]{1,100}\)\.)?[\w.\[\]-]{1,100})\([^()]*\)$`)
	goPlace    = lazy.Regexp(`^([\w./:@!+~ -]{1,300}\.(?:go|s)):(\d{1,7})(?: |$)`)
)

var (
	javaLibraries = strings.Fields(`java. javax. jakarta. jdk. sun. com.sun. kotlin. kotlinx. scala. akka. reactor. okhttp3. okio. retrofit2. feign. oracle. redis.clients. software.amazon.
		org.apache. org.springframework. org.hibernate. org.postgresql. org.mariadb. org.eclipse. org.jboss. org.glassfish. org.elasticsearch. org.opensearch. org.jooq. org.mybatis. org.aspectj. org.slf4j.
		ch.qos. co.elastic. com.zaxxer. com.mchange. com.alibaba. com.mysql. com.mongodb. com.microsoft. com.azure. com.amazonaws. com.google. com.fasterxml. tools.jackson. com.datastax.
		io.netty. io.grpc. io.lettuce. io.vertx. io.smallrye. io.quarkus. io.agroal. io.micronaut. io.micrometer. io.opentelemetry. io.confluent. io.github.resilience4j.`)
	// py-spy prints a path from its package on, so a library is known only by its name.
	pythonLibraries = strings.Fields(`threading socket ssl selectors queue subprocess runpy contextlib logging json http urllib asyncio concurrent multiprocessing
		kafka aiokafka confluent_kafka requests urllib3 httpx httpcore aiohttp grpc botocore boto3 psycopg psycopg2 psycopg_pool pymysql pymongo redis sqlalchemy django elasticsearch tenacity`)
	goLibraries = strings.Fields(`runtime internal syscall sync time os io bufio net crypto database context reflect encoding compress fmt log`)
)

func place(file, line, symbol string) observation.Location {
	number, _ := strconv.Atoi(line)
	return observation.Location{File: strings.Clone(shownFile(file)), Line: number, Symbol: strings.Clone(symbol)}
}

func javaFrame(line string) (frame, bool) {
	if !strings.HasPrefix(line, "at ") {
		return frame{}, false
	}
	match := javaCall().FindStringSubmatch(line)
	if match == nil {
		return frame{}, false
	}
	symbol, file := match[1], match[2]
	names := strings.Split(symbol, ".")
	// Generated classes and native methods have no source file.
	own := strings.Contains(file, ".") && !inJavaLibrary(symbol)
	return frame{place(path.Join(append(names[:len(names)-2], file)...), match[3], symbol), own}, true
}

func inJavaLibrary(symbol string) bool {
	return slices.ContainsFunc(javaLibraries, func(prefix string) bool { return strings.HasPrefix(symbol, prefix) })
}

func pythonFrame(line string) (frame, bool) {
	match := pythonCall().FindStringSubmatch(line)
	if match == nil {
		return frame{}, false
	}
	file := strings.ReplaceAll(match[2], `\`, "/")
	module, _, _ := strings.Cut(strings.TrimSuffix(file, ".py"), "/")
	own := strings.HasSuffix(file, ".py") && !slices.Contains(pythonLibraries, module) && !strings.Contains(file, "/lib/python") && !strings.Contains(file, "-packages/")
	return frame{place(file, match[3], match[1]), own}, true
}

// goFrame takes the two parts of a frame: the function, and its file and line.
func goFrame(symbol, where string) (frame, bool) {
	match := goPlace().FindStringSubmatch(where)
	if match == nil {
		return frame{}, false
	}
	file := match[1]
	top, _, nested := strings.Cut(symbol, "/")
	if !nested {
		top, _, _ = strings.Cut(top, ".")
	}
	// The path of a dependency has its version.
	own := !slices.Contains(goLibraries, top) && !strings.Contains(file, "@v") && !strings.Contains(file, "vendor/")
	return frame{place(file, match[2], symbol), own}, true
}
