package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/launch"
)

// A workload is a client's work on one engine. Both sides of a row run the same one.
type workload struct {
	engine string
	// fill, if set, makes its data.
	fill func(ctx context.Context, r *rig) error
	run  func(ctx context.Context, login engine.Login, length time.Duration) (float64, error)
}

func (w workload) against(name string, p peer, must float64) row {
	return row{name: name, peer: p.name, must: must, prepare: func(ctx context.Context, l *lab) (side, side, error) {
		r, err := l.rig(ctx, w.engine, "speed")
		if err == nil && w.fill != nil {
			err = w.fill(ctx, r)
		}
		if err != nil {
			return nil, nil, err
		}
		other, err := p.start(ctx, l, r)
		through := func(login engine.Login) side {
			return func(ctx context.Context) (float64, error) { return w.run(ctx, login, l.round) }
		}
		return through(r.gate), through(other), err
	}}
}

func client(ctx context.Context, name string, args ...string) ([]byte, error) {
	program, err := launch.Find(name, "run `make bench`")
	if err != nil {
		return nil, err
	}
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", name, err, output)
	}
	return output, nil
}

// reported runs a load generator and returns the rate that pattern finds in its output.
func reported(ctx context.Context, pattern, name string, args ...string) (float64, error) {
	output, err := client(ctx, name, args...)
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(pattern).FindSubmatch(output)
	if match == nil {
		return 0, fmt.Errorf("%s printed no rate: %s", name, output)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// repeat calls f from several goroutines for a while, with a count that rises, and returns the calls per second.
func repeat(workers int, length time.Duration, f func(n int) error) (float64, error) {
	var calls atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for range workers {
		group.Go(func() (err error) {
			for err == nil && time.Since(start) < length {
				err = f(int(calls.Add(1)))
			}
			return err
		})
	}
	err := group.Wait()
	return float64(calls.Load()) / time.Since(start).Seconds(), err
}

func seconds(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) }
