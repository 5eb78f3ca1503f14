// Command bench compares the gate, with all its rules and limits on, against
// proxies that check nothing. `make bench` runs it; docs/benchmarks.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// A row is one comparison. prepare sets it up and returns its two sides.
type row struct {
	name, peer string
	// must is the least acceptable ratio of the gate's rate to the peer's.
	must    float64
	prepare func(ctx context.Context, l *lab) (gate, peer side, err error)
}

// A side does one round of work and returns its rate per second.
type side func(ctx context.Context) (float64, error)

func main() {
	rounds := flag.Int("rounds", 9, "rounds for each side of a row")
	seconds := flag.Int("seconds", 1, "length of a timed round")
	only := flag.String("only", "", "run only the rows whose names match this regular expression")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *only, max(1, *rounds), time.Duration(max(1, *seconds))*time.Second)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only string, rounds int, length time.Duration) (err error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	l, err := newLab(ctx, length)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()

	fmt.Println("| Work | Gate, per second | Peer | Peer, per second | Ratio: median (range) | Must |")
	fmt.Println("|---|--:|---|--:|---|---|")
	for _, r := range slices.Concat(postgresRows(), redisRows(), mariadbRows(), mongodbRows(), judgingRows(), registryRows(), classViewRows(), historyRows(), sessionRows(), codeRows(), gradingRows(), largeSQLiteRows(), loadTimeRows()) {
		if wanted.MatchString(r.name) {
			if err := compare(ctx, l, r, rounds); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	fmt.Println("\n| A neighbour's wait | Median | Longest | Longest, as a share of the time limit | Must |")
	fmt.Println("|---|--:|--:|--:|---|")
	for _, r := range waitRows() {
		if wanted.MatchString(r.name) {
			if err := timeWaits(ctx, l, r); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	fmt.Println("\n| Memory of the gate | Growth | Must |")
	fmt.Println("|---|--:|---|")
	for _, r := range slices.Concat(memoryRows(), sessionMemoryRows(), largeSQLiteMemoryRows(), loadMemoryRows(l)) {
		if wanted.MatchString(r.name) {
			if err := weigh(ctx, l, r); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	if wanted.MatchString(deadlineName) {
		if err := meetDeadline(ctx, l); err != nil {
			return fmt.Errorf("%s: %w", deadlineName, err)
		}
	}
	return gradeAtScale(ctx, l, wanted)
}

func compare(ctx context.Context, l *lab, r row, rounds int) error {
	gate, peer, err := r.prepare(ctx, l)
	if err != nil {
		return err
	}
	sides := [2]side{gate, peer}
	var rates [2][]float64
	var ratios []float64
	asked := rounds
	for round := 0; round < rounds; round++ {
		// Each side goes first in turn, so that drift favours neither.
		for _, i := range [2]int{round % 2, 1 - round%2} {
			rate, err := sides[i](ctx)
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], rate)
		}
		ratios = append(ratios, rates[0][round]/rates[1][round])
		if len(ratios) == asked && tooClose(ratios, r.must) {
			rounds *= closeCall
		}
	}
	fmt.Printf("| %s | %.0f | %s | %.0f | %.2f (%.2f to %.2f) | %s |\n", r.name, median(rates[0]), r.peer, median(rates[1]),
		median(ratios), slices.Min(ratios), slices.Max(ratios), verdict(fmt.Sprint(r.must), r.must == 0, median(ratios) >= r.must))
	return nil
}

// closeCall is how many times the usual rounds a row gets if those leave its verdict to chance, either way.
const closeCall = 5

// tooClose reports whether at least two rounds lie on each side of the must.
func tooClose(ratios []float64, must float64) bool {
	sorted := slices.Sorted(slices.Values(ratios))
	return len(sorted) >= 4 && sorted[1] < must && must <= sorted[len(sorted)-2]
}

func verdict(must string, none, holds bool) string {
	switch {
	case none:
		return "none"
	case holds:
		return must + ": holds"
	}
	return must + ": MISSED"
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
