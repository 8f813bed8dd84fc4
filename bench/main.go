//go:build kafka

// Command bench times the binary beside kafka-consumer-groups on one real broker, and prints the tables of docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strings"

	"kafkalag/internal/testkit/kafkatest"
	"kafkalag/internal/testkit/mcptest"
)

var (
	runs  = flag.Int("runs", 5, "timed runs of Kafka's tool, whose median is given; the binary gets three times as many")
	small = flag.Bool("small", false, "stage and time only the small group")
	large = flag.Bool("large", false, "stage and time only the large group")
	storm = flag.Bool("storm", false, "stage and time only the rebalance storm among 40 groups")
	repos = flag.Bool("repositories", false, "time only review and tune, on large repositories")
	tools = flag.Bool("tools", false, "time only every tool and source on the small group, through MCP and the command line")
	hold  = flag.Bool("hold", false, "with -small or -large: time nothing, and keep the group until interrupted, for profiling")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// A bench is the broker, and the binary under test.
type bench struct {
	kafka  *kafkatest.Cluster
	tap    *kafkatest.Tap
	binary mcptest.Binary
	// findings are printed after the table.
	findings []string
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "kafka-lag-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil { // as a release is built
		return err
	}
	b := new(bench)
	if b.binary, err = mcptest.Build(scratch); err != nil {
		return err
	}
	if !*small && !*large && !*storm && !*tools {
		if err := b.runRepositories(ctx, scratch); err != nil || *repos {
			return err
		}
	}
	release, err := kafkatest.Fetch(kafkatest.Version(), scratch)
	if err != nil {
		return err
	}
	release.TuneAsShipped()
	fmt.Printf("Kafka %s on %s/%s with %d cores.\n\n", release.Version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if !*small && !*large && !*storm {
		if err := b.onNewBroker(ctx, release, b.runTools); err != nil || *tools {
			return err
		}
	}
	if !*storm {
		if err := b.onNewBroker(ctx, release, b.runSizes); err != nil || *small || *large {
			return err
		}
	}
	return b.onNewBroker(ctx, release, b.runStorm)
}

// onNewBroker keeps the groups of one case out of another's figures.
func (b *bench) onNewBroker(ctx context.Context, release *kafkatest.Release, measure func(context.Context) error) (err error) {
	// A segment that does not roll is not compacted, so every run reads the whole history.
	if b.kafka, err = release.Start(1, "offsets.topic.segment.bytes=1073741824", "log.index.size.max.bytes=1048576"); err != nil {
		return err
	}
	defer b.kafka.Stop()
	if b.tap, err = b.kafka.Tap(ctx); err != nil {
		return err
	}
	defer b.tap.Close()
	return measure(ctx)
}

func (b *bench) runSizes(ctx context.Context) error {
	fmt.Print(heading)
	defer func() { fmt.Printf("\n%s\n\n", strings.Join(b.findings, "\n\n")) }()
	switch {
	case *small:
		return b.runSmall(ctx)
	case *large:
		return b.runLarge(ctx)
	}
	return b.runAll(ctx)
}

func (b *bench) note(finding string, err error) error {
	b.findings = append(b.findings, finding)
	return err
}

func fourTools(group string) []call {
	return []call{{"partition_lag", group}, {"diagnose_group", group}, {"list_groups", ""}, {"describe_group", group}}
}

func (b *bench) runSmall(ctx context.Context) error {
	return b.withGroup(ctx, smallGroup, func() error {
		return errors.Join(b.note(b.soak(ctx, fourTools(smallGroup.name)...)), b.note(b.overSlowLink(ctx)))
	})
}

func (b *bench) runLarge(ctx context.Context) error {
	calls := fourTools(largeGroup.name)
	return b.withGroup(ctx, largeGroup, func() error {
		return errors.Join(b.note(b.inTurn(ctx, calls...)), b.note(b.crowd(ctx, 20, calls...)), b.note(b.crowd(ctx, 100, calls...)))
	})
}

// runAll grows the cluster step by step. The rows for a tenth of a size show how the cost grows.
func (b *bench) runAll(ctx context.Context) error {
	if err := b.runSmall(ctx); err != nil {
		return err
	}
	staged := 0
	for _, total := range []int{500, 5000} {
		if err := b.stageIdleGroups(ctx, staged, total); err != nil {
			return err
		}
		if err := b.compare(ctx, fmt.Sprint(total, " groups"), []string{"--all-groups"}, call{"list_groups", ""}); err != nil {
			return err
		}
		staged = total
	}
	if err := b.withGroup(ctx, mediumGroup, nil); err != nil {
		return err
	}
	return b.runLarge(ctx)
}

// withGroup compares the programs on a live group, and calls also, if set, before the group stops.
func (b *bench) withGroup(ctx context.Context, s shape, also func() error) error {
	stop, err := b.stageGroup(ctx, s)
	if err != nil {
		return err
	}
	defer stop()
	if *hold {
		log.Print("staged on ", b.kafka.Plain)
		<-ctx.Done()
		return ctx.Err()
	}
	size := fmt.Sprint(s.topics*s.partitions, " partitions")
	if s == largeGroup {
		if err := b.note(b.firstCall(ctx, s.name)); err != nil {
			return err
		}
	}
	if err := b.compare(ctx, size, []string{"--group", s.name}, call{"partition_lag", s.name}, call{"diagnose_group", s.name}); err != nil || also == nil {
		return err
	}
	return also()
}
