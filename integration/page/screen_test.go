package page

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const (
	desktopWidth, desktopHeight = 1280, 800
	phoneWidth, phoneHeight     = 390, 800

	axeScript = "../../internal/http/web/node_modules/axe-core/axe.min.js"
	axeFaults = `axe.run({resultTypes: ['violations']}).then(({violations}) => violations
		.filter(v => v.impact === 'serious' || v.impact === 'critical')
		.map(v => v.id + ': ' + v.nodes.slice(0, 3).map(n => n.html.slice(0, 200) + ' ' + n.failureSummary).join('\n')))`
)

type look struct {
	device, theme string
	width, height int64
}

// screen checks what is on show for accessibility, for markup that a user's text has made, and that it fits its width.
func (p *tab) screen(name string) {
	p.Helper()
	p.waitFor("!document.querySelector('[aria-busy=true]')")
	if !evaluate[bool](p, "'axe' in window") {
		script, err := os.ReadFile(axeScript)
		if err != nil {
			p.Fatalf("%v; run `make bundle`", err)
		}
		evaluate[bool](p, string(script)+"\n;true")
	}
	if evaluate[bool](p, "Boolean(document.querySelector('b, img[src=x]'))") {
		p.Errorf("%s: a user's text became markup", name)
	}
	looks := []look{{"phone", "dark", phoneWidth, phoneHeight}, {"desktop", "light", desktopWidth, desktopHeight}}
	folder := os.Getenv("SQLGATE_SCREENSHOTS")
	if folder != "" {
		looks = append([]look{{"desktop", "dark", desktopWidth, desktopHeight}, {"phone", "light", phoneWidth, phoneHeight}}, looks...)
	}
	for _, l := range looks {
		title := fmt.Sprintf("%s-%s-%s", name, l.device, l.theme)
		p.do(chromedp.EmulateViewport(l.width, l.height))
		call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.theme}}})
		for _, fault := range evaluate[[]string](p, axeFaults) {
			p.Errorf("%s: %s", title, fault)
		}
		if evaluate[bool](p, "[document.documentElement, ...document.querySelectorAll('dialog')].some(e => e.scrollWidth > e.clientWidth)") {
			p.Errorf("%s: the page is wider than the screen", title)
		}
		if light := evaluate[bool](p, "parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) > 128"); light != (l.theme == "light") {
			p.Errorf("%s: the page is in the other theme", title)
		}
		if folder != "" {
			p.photograph(filepath.Join(folder, title+".png"))
		}
	}
}

func (p *tab) photograph(file string) {
	p.Helper()
	take := chromedp.FullScreenshot(100)
	if evaluate[bool](p, "Boolean(document.querySelector('dialog'))") {
		take = chromedp.CaptureScreenshot()
	}
	image, err := chromedp.Run(p.ctx, take)
	p.check(err)
	p.check(os.WriteFile(file, image, 0o644))
}
