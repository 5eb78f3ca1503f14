package page

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// A chromium is a browser with a profile of its own.
type chromium struct {
	t         *testing.T
	ctx       context.Context
	downloads string
}

func newBrowser(t *testing.T) chromium {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(harness.Program(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(2*time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	downloads := t.TempDir()
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	err := chromedp.Do(ctx)
	if err == nil {
		_, err = chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads})
	}
	if err == nil {
		_, err = chromedp.CallBrowser(ctx, browser.SetPermission, browser.SetPermissionParams{
			Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return chromium{t, ctx, downloads}
}

// A tab fails its test if its page throws, breaks its content policy, or asks anything of another site.
type tab struct {
	*testing.T
	ctx       context.Context
	close     func()
	downloads string

	mu     sync.Mutex
	faults []string
	// visited is what the browser's history has been given.
	visited     []string
	transferred float64
	// paused is called for the requests that intercept has chosen.
	paused func(fetch.RequestID)
}

func (c chromium) newTab(origin string) *tab {
	ctx, closeTab := chromedp.NewContext(c.ctx)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	p := &tab{T: c.t, ctx: ctx, close: closeTab, downloads: c.downloads}
	c.t.Cleanup(func() {
		closeTab()
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, fault := range p.faults {
			c.t.Error(fault)
		}
	})
	p.do(chromedp.EmulateViewport(desktopWidth, desktopHeight))
	p.check(chromedp.Listen(ctx, func(event any) { p.note(event, origin) }))
	call(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	return p
}

func (c chromium) open(link string) *tab {
	origin, _, _ := strings.Cut(link, "#")
	p := c.newTab(origin)
	p.do(chromedp.Navigate(link))
	return p
}

func (p *tab) note(event any, origin string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		// A date field's own icon is data.
		if address := strings.TrimPrefix(e.Request.URL, "blob:"); !strings.HasPrefix(address, origin) && !strings.HasPrefix(address, "data:") {
			p.faults = append(p.faults, "the page asked for "+e.Request.URL)
		}
	case *network.EventLoadingFinished:
		p.transferred += e.EncodedDataLength
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, fmt.Sprint("the page threw ", e.ExceptionDetails))
	case *log.EventEntryAdded:
		if e.Entry.Source == log.EntrySourceSecurity {
			p.faults = append(p.faults, e.Entry.Text)
		}
	case *page.EventFrameNavigated:
		p.visited = append(p.visited, e.Frame.URL+e.Frame.URLFragment)
	case *page.EventNavigatedWithinDocument:
		p.visited = append(p.visited, e.URL)
	case *fetch.EventRequestPaused:
		go p.paused(e.RequestID)
	}
}

func (p *tab) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	p.check(chromedp.Do(p.ctx, steps...))
}

func call[P, R any](p *tab, command cdp.Command[P, R], params P) R {
	p.Helper()
	result, err := chromedp.Call(p.ctx, command, params)
	p.check(err)
	return result
}

func evaluate[T any](p *tab, expression string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	p.check(err)
	return value
}

// intercept stops the requests that match a pattern at a stage, and hands them to paused, until the function that it returns is called.
func (p *tab) intercept(pattern string, stage fetch.RequestStage, paused func(fetch.RequestID)) (end func()) {
	p.mu.Lock()
	p.paused = paused
	p.mu.Unlock()
	call(p, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: pattern, RequestStage: stage}}})
	return func() { call(p, fetch.Disable, cdp.Empty{}) }
}

// drop is for intercept. It breaks the request's connection.
func (p *tab) drop(id fetch.RequestID) {
	_, _ = chromedp.Call(p.ctx, fetch.FailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: network.ErrorReasonConnectionReset}) // The tab may have closed.
}

// downloaded waits for a file, and takes it.
func (p *tab) downloaded(pattern string) string {
	p.Helper()
	var found []string
	harness.Eventually(p, pattern+" is downloaded", func() bool {
		found, _ = filepath.Glob(filepath.Join(p.downloads, pattern))
		partial, _ := filepath.Glob(filepath.Join(p.downloads, "*.crdownload"))
		return len(found) > 0 && len(partial) == 0
	})
	text, err := os.ReadFile(found[0])
	p.check(err)
	p.check(os.Remove(found[0]))
	return string(text)
}

func (p *tab) clipboard() string { return evaluate[string](p, "navigator.clipboard.readText()") }
