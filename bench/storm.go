//go:build kafka

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kafkalag/internal/testkit/kafkatest"
)

const (
	// stormDiagnoses is how many each way of asking gets.
	stormDiagnoses = 20
	// settlingRounds of evictions make it a storm, and give the other groups a minute of history.
	settlingRounds = 3
	// eviction is what a Java consumer reports when it commits after its poll interval has passed.
	eviction = "CommitFailedException"
)

// A diagnosis is one answer about the storm, and the time from the start of its process.
type diagnosis struct {
	took   time.Duration
	answer []byte
}

// runStorm times diagnoses at every phase of a rebalance storm, on a cluster where half of the groups are faulty.
func (b *bench) runStorm(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	host, err := b.kafka.JavaHost()
	if err != nil {
		return err
	}
	defer host.Stop()
	consumers, err := b.stageServices(ctx, host)
	if err != nil {
		return err
	}
	cycle, err := b.awaitStorm(ctx, consumers[0])
	if err != nil {
		return err
	}
	var peer []sample
	for range *runs {
		s, err := b.runPeer([]string{"--group", stormGroup})
		if err != nil {
			return err
		}
		peer = append(peer, s)
	}
	byMCP, byCLI, err := b.diagnoseThroughout(ctx, cycle)
	for _, consumer := range consumers {
		err = errors.Join(err, consumer.Failure())
	}
	if err != nil {
		return err
	}
	fmt.Printf("A rebalance storm with a cycle of %.0f s, among 40 groups of which 20 are faulty.\n\n", cycle.Seconds())
	fmt.Print("| Work | Median | Slowest | Kafka's tool | Times as fast, median | Times as fast, slowest | Storm named first |\n")
	fmt.Print("|---|---|---|---|---|---|---|\n")
	peerTook := typical(peer).took
	return errors.Join(printStormRow("diagnose_group", byMCP, peerTook), printStormRow("kafka-lag diagnose", byCLI, peerTook))
}

// awaitStorm gives the time between a member's last two evictions. It warms the broker up meanwhile.
func (b *bench) awaitStorm(ctx context.Context, member *kafkatest.Consumer) (cycle time.Duration, err error) {
	var last time.Time
	for round := 1; round <= settlingRounds; round++ {
		if err := kafkatest.Await(func() error {
			if member.Count(eviction) < round && ctx.Err() == nil {
				return fmt.Errorf("the storm has not had %d rounds", round)
			}
			return nil
		}); err != nil {
			return 0, err
		}
		cycle, last = time.Since(last), time.Now()
		for round == 1 && time.Since(last) < warmUp {
			if _, err := b.diagnoseByCLI(ctx, "--window-seconds", "0"); err != nil {
				return 0, err
			}
		}
	}
	return cycle, ctx.Err()
}

// diagnoseThroughout starts the two ways in turn, evenly over one cycle. A diagnosis that watches does not delay the next.
func (b *bench) diagnoseThroughout(ctx context.Context, cycle time.Duration) (byMCP, byCLI []diagnosis, err error) {
	byMCP, byCLI = make([]diagnosis, stormDiagnoses), make([]diagnosis, stormDiagnoses)
	ticks := time.NewTicker(cycle / (2 * stormDiagnoses))
	defer ticks.Stop()
	var running errgroup.Group
	for i := range stormDiagnoses {
		running.Go(func() (err error) { byMCP[i], err = b.diagnoseByMCP(ctx); return err })
		<-ticks.C
		running.Go(func() (err error) { byCLI[i], err = b.diagnoseByCLI(ctx); return err })
		<-ticks.C
	}
	return byMCP, byCLI, running.Wait()
}

func (b *bench) diagnoseByMCP(ctx context.Context) (diagnosis, error) {
	began := time.Now()
	s, err := b.serve(ctx, b.kafka.Plain)
	if err != nil {
		return diagnosis{}, err
	}
	defer s.stop()
	text, err := s.call(ctx, call{"diagnose_group", stormGroup})
	return diagnosis{time.Since(began), []byte(text)}, err
}

func (b *bench) diagnoseByCLI(ctx context.Context, flags ...string) (diagnosis, error) {
	args := append([]string{"diagnose", stormGroup, "--json", "--bootstrap-server", b.kafka.Plain}, flags...)
	cmd := exec.CommandContext(ctx, string(b.binary), args...)
	cmd.Dir = "/" // the server has no workspace to search for poll loops, so neither has the command
	began := time.Now()
	answer, err := cmd.Output()
	took := time.Since(began)
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		// The exit code gives the group's status, so only the lack of an answer is a failure.
		if err = nil; !json.Valid(answer) {
			err = fmt.Errorf("kafka-lag diagnose: %w: %s", exit, exit.Stderr)
		}
	}
	return diagnosis{took, answer}, err
}

// printStormRow counts the right answers too, since a quick one is worth nothing otherwise.
func printStormRow(work string, diagnoses []diagnosis, peer time.Duration) error {
	var took []time.Duration
	right := 0
	for _, d := range diagnoses {
		var answer struct{ Findings []struct{ Code string } }
		if err := json.Unmarshal(d.answer, &answer); err != nil {
			return fmt.Errorf("%s: %w", work, err)
		}
		if len(answer.Findings) > 0 && answer.Findings[0].Code == "rebalance-storm" {
			right++
		}
		took = append(took, d.took.Round(time.Millisecond))
	}
	log.Printf("%s, in the order of the cycle: %v", work, took)
	slices.Sort(took)
	median, slowest := took[len(took)/2], took[len(took)-1]
	fmt.Printf("| `%s` | %d ms | %d ms | %d ms | %.2f | %.2f | %d of %d |\n", work, median.Milliseconds(), slowest.Milliseconds(),
		peer.Milliseconds(), float64(peer)/float64(median), float64(peer)/float64(slowest), right, len(took))
	return nil
}
