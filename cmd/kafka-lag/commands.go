package main

var window = option{name: "window-seconds", usage: "watch for exactly so many `SECONDS`, 0 to 3600 (default: only as long as it must)"}

const diagnosisExits = "Exit codes, as for a Nagios check: 0 OK, 1 WARN, 2 ERROR or STOP, 3 UNKNOWN or\na failure."

// everyTool is in the order of the help.
func everyTool() []toolCommand {
	return []toolCommand{{
		tool: "diagnose_group", use: "diagnose GROUP [LOG...]", short: "Find why a group lags or rebalances",
		long: "Find why a group lags or rebalances: a verdict, its evidence, and what to do.\n" +
			"It answers at once where Kafka's offsets log settles the question, and\notherwise watches the group for 15 to 40 s.\n\n" + diagnosisExits,
		examples: []string{"diagnose orders --bootstrap-server localhost:9092", "diagnose orders --report incident.html", "diagnose orders logs/*.log", "diagnose orders --at 20m", "diagnose --group orders --window-seconds 600 --json"},
		options: []option{
			window,
			{name: "at", usage: "diagnose as of a past `TIME`: RFC 3339, or a duration ago such as 20m"},
			{"log-paths", "also read this `LOG` of a consumer or a broker, or - for standard input; can be repeated", inputFiles},
		},
		saves: reportFile,
	}, {
		tool: "list_groups", use: "groups [FILTER]", short: "List the groups, those that need attention first",
		examples: []string{"groups --bootstrap-server localhost:9092", "groups orders --limit 200"},
		options: []option{
			{name: "filter", usage: "only groups whose id contains this `TEXT`, in any case"},
			{name: "limit", usage: "list at most `N` groups (default 50)"},
		},
	}, {
		tool: "describe_group", use: "describe GROUP", short: "Show a group's state, members, partitions and timeouts",
		examples: []string{"describe orders --bootstrap-server localhost:9092", "describe --group orders --json"},
	}, {
		tool: "partition_lag", use: "lag GROUP", short: "Show lag by partition, in records and in time, worst first",
		examples: []string{"lag orders --bootstrap-server localhost:9092", "lag orders --topic payments --limit 500", "lag orders --json | jq .total_lag"},
		options: []option{
			{name: "topic", usage: "only this `TOPIC`"},
			{name: "limit", usage: "list at most `N` partitions (default 50)"},
			{name: "offset", usage: "skip the first `N` rows; it is not a Kafka offset"},
		},
	}, {
		tool: "group_history", use: "history GROUP", short: "Show rebalances, who joined and left, and lag over time",
		examples: []string{"history orders --bootstrap-server localhost:9092", "history orders --since-minutes 480"},
		options:  []option{{name: "since-minutes", usage: "look back so many `MINUTES` (default 60)"}, window},
	}, {
		tool: "tune_consumer", use: "tune [GROUP]", short: "Work out a consumer's settings, as a diff of its config file",
		long: "Work out a consumer's settings, as a diff of its config file, and how many\nconsumers and partitions a rate takes. With a group it measures what is not\n" +
			"given. Without one it needs no broker. It never edits the file.",
		examples: []string{
			"tune orders --bootstrap-server localhost:9092",
			"tune orders --config-path application.yml --save-diff fix.patch",
			"tune --processing-ms-per-record 25 --target-records-per-second 900",
		},
		options: []option{
			{"config-path", "the `FILE` that sets up the consumer (default: the one in the workspace that names the group)", inputFile},
			{name: "client", usage: "the client `LIBRARY`, such as java, spring or librdkafka (default: detected)"},
			{name: "processing-ms-per-record", usage: "the `MS` that one record takes (default: measured)"},
			{name: "target-records-per-second", usage: "size the group for `N` records a second (default: its input)"},
			{name: "partitions", usage: "there are `N` partitions now (default: the group's)"},
			{"commits-in-code", "the code commits after each batch, so auto commit may be turned off", truth},
		},
		saves: diffFile,
	}, {
		tool: "verify_fix", use: "verify GROUP", short: "Check that a fix has held: stable, draining, evenly assigned",
		long: "Check that a fix has held: the group is stable, draining and evenly assigned.\n\n" +
			"Exit codes: 0 passed, 1 not passed yet (it says how long to wait), 2 not passed\nand waiting will not help, 3 too little could be seen, or a failure.",
		examples: []string{"verify orders --bootstrap-server localhost:9092", "verify orders --window-seconds 600 && echo cured"},
		options:  []option{window},
	}, {
		tool: "diagnose_offline", use: "offline [GROUP] [FILE...]", short: "Diagnose from pasted output, logs or a capture",
		long: "Diagnose with no access to the cluster: from the output of kafka-consumer-groups\n--describe, logs of consumers or brokers, or a capture, alone or together.\n" +
			"With no file it reads standard input. With no group it takes the worst.\n\n" + diagnosisExits,
		examples: []string{"offline < paste.txt", "offline first.txt second.txt consumer.log.gz", "offline orders capture.json --report incident.html"},
		options: []option{
			{"paths", "read this `FILE`, or - for standard input; can be repeated", inputFiles},
			{name: "text", usage: "read this `TEXT`"},
		},
		saves: reportFile,
	}, {
		tool: "plan_monitoring", use: "monitoring GROUP", short: "Write alerts, a dashboard or an autoscaler for a group",
		long: "Write Prometheus alerts, a Grafana dashboard, an Alertmanager route, JMX\nexporter rules or a KEDA autoscaler, fitted to the group's measured rates.\n" +
			"With no broker it uses stated defaults. The files go to standard output and\nthe notes to standard error. It applies nothing.",
		examples: []string{"monitoring orders > alerts.yml", "monitoring orders --kind dashboard --exporter kminion", "monitoring orders --kind jmx --output-dir monitoring"},
		options: []option{
			{name: "kind", usage: "the `KIND` of files: alerts (the default), dashboard, keda, jmx or alertmanager"},
			{name: "exporter", usage: "the lag `EXPORTER` that Prometheus scrapes: kafka-exporter (the default), kminion, burrow, kafka-lag-exporter or klag"},
		},
		saves: planFolder,
	}}
}
