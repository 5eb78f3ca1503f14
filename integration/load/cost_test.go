//go:build linux

package load

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/testkit/site"
)

// BenchmarkCost gives the sizing table of docs/benchmarks.md. Run it with -benchtime 1x.
func BenchmarkCost(b *testing.B) {
	const sandboxes, kilobyte = 100, 1e3
	for _, engine := range site.Engines() {
		b.Run(engine, func(b *testing.B) {
			var servers []*site.Server
			if engine != "sqlite" {
				servers = site.StartServers(b, engine)
			}
			g := site.Serve(b, "pool_size: 0\nengines: "+engine, site.Flags(servers...)...)
			dir, pid := g.Dir, g.Process.PID
			if servers != nil {
				dir, pid = servers[0].Dir, servers[0].PID()
			}
			// each reports how much a figure grows, per sandbox, from now until the returned function is called.
			each := func(unit string, figure func() float64) func() {
				before := figure()
				return func() { b.ReportMetric((figure()-before)/sandboxes/kilobyte, unit) }
			}
			serverMemory := func() float64 { return privateMemory(pid) }
			disk, atRest := each("disk-kB/sandbox", func() float64 { return diskUse(b, dir) }), each("memory-kB/sandbox", serverMemory)
			class := make([]api.Sandbox, sandboxes)
			for i := range class {
				var err error
				class[i], err = g.Create(api.SandboxRequest{Learner: fmt.Sprint(i), Engine: engine, Dataset: dataset.BuiltinName})
				site.Must(b, err)
			}
			atRest()
			inUse := each("memory-kB/connection", serverMemory)
			for _, sb := range class {
				if engine == "sqlite" {
					site.Must(b, send(b.Context(), g.Platform, sb, ""))
				} else {
					site.Must(b, site.Connect(b, sb).Send(b.Context(), ""))
				}
			}
			inUse()
			if engine == "mongodb" {
				servers[0].Crash(b) // Its files get their size only at a checkpoint, and recovery ends with one.
			}
			disk()
			b.ReportMetric(0, "ns/op")
		})
	}
}

// diskUse counts the blocks under a directory, without the write-ahead logs, whose size is set apart.
func diskUse(b *testing.B, dir string) (bytes float64) {
	logs := regexp.MustCompile(`/(pg_wal|journal)/|-wal$|\.jsonl$`)
	site.Must(b, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var info syscall.Stat_t
		// A temporary file may be gone by now.
		if syscall.Lstat(path, &info) == nil && !logs.MatchString(path) {
			bytes += float64(info.Blocks) * 512
		}
		return nil
	}))
	return bytes
}

// privateMemory sums the anonymous memory of a process and its children, with shared pages split among them.
func privateMemory(pid int) float64 {
	total := kernelFigure(pid, "smaps_rollup", "Pss_Anon")
	for _, child := range site.Children(pid) {
		total += privateMemory(child)
	}
	return total
}
