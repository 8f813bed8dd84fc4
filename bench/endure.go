//go:build kafka

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// soak makes the calls by turns, 100 of them on one server and 1,000 on another, and says what each then holds.
func (b *bench) soak(ctx context.Context, calls ...call) (string, error) {
	var findings []string
	for _, total := range []int{100, 1000} {
		s, err := b.serve(ctx, b.kafka.Plain)
		if err != nil {
			return "", err
		}
		s.hurried = true
		for i := 0; i < total && err == nil; i++ {
			_, err = s.call(ctx, calls[i%len(calls)])
		}
		var resident float64
		if err == nil {
			resident, err = megabytes(s.cmd, "VmRSS")
		}
		if findings = append(findings, fmt.Sprintf("After %d calls: %.0f MB and %d goroutines.", total, resident, s.stop())); err != nil {
			return "", err
		}
	}
	return strings.Join(findings, " "), nil
}

// inTurn makes the calls one after another on one server, twice over.
func (b *bench) inTurn(ctx context.Context, calls ...call) (string, error) {
	s, err := b.serve(ctx, b.kafka.Plain)
	if err != nil {
		return "", err
	}
	defer s.stop()
	var rounds []string
	for range 2 {
		began := time.Now()
		for _, c := range calls {
			if _, err := s.call(ctx, c); err != nil {
				return "", err
			}
		}
		peak, err := megabytes(s.cmd, "VmHWM")
		if err != nil {
			return "", err
		}
		rounds = append(rounds, fmt.Sprintf("%.1f s and %.0f MB", time.Since(began).Seconds(), peak))
	}
	return fmt.Sprintf("%d tools in turn took %s.", len(calls), strings.Join(rounds, ", and again ")), nil
}

// crowd sends one server so many of the calls at once.
func (b *bench) crowd(ctx context.Context, atOnce int, calls ...call) (string, error) {
	s, err := b.serve(ctx, b.kafka.Plain)
	if err != nil {
		return "", err
	}
	defer s.stop()
	began := time.Now()
	var all errgroup.Group
	for _, c := range slices.Repeat(calls, atOnce/len(calls)) {
		all.Go(func() error {
			_, err := s.call(ctx, c)
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return "", err
	}
	peak, err := megabytes(s.cmd, "VmHWM")
	return fmt.Sprintf("%d calls at once all finished, in %.1f s and %.0f MB.", atOnce, time.Since(began).Seconds(), peak), err
}
