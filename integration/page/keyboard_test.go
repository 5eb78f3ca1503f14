package page

import (
	"fmt"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sqlgate/sqlgate/internal/testkit/harness"
)

// waitFor polls a JavaScript condition, through any reload.
func (p *tab) waitFor(condition string) {
	p.Helper()
	defer func() {
		if p.Failed() {
			text, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			p.Logf("the page shows:\n%.3000s", text)
		}
	}()
	harness.Eventually(p, condition, func() bool {
		met, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		return err == nil && met
	})
}

func showing(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))", selector, text)
}

// sees waits until an element is visible and shows each text.
func (p *tab) sees(selector string, texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.waitFor(showing(selector, text))
	}
}

func (p *tab) seesNo(selector, text string) {
	p.Helper()
	p.waitFor("!" + showing(selector, text))
}

// lists waits until the texts of all the elements, joined by |, are these.
func (p *tab) lists(selector, texts string) {
	p.Helper()
	p.waitFor(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent).join('|') === %q", selector, texts))
}

// control is JavaScript for the control that Tab can reach and that has a label, in the topmost dialog if there is one.
func control(label string) string {
	return fmt.Sprintf(`[...([...document.querySelectorAll('dialog')].at(-1) ?? document).querySelectorAll('a, button, summary, input, select, textarea, [role=textbox]')]
		.find(e => e.tabIndex >= 0 && e.checkVisibility() && (e.ariaLabel ?? e.labels?.[0]?.innerText ?? e.innerText).split('\n').includes(%q))`, label)
}

func (p *tab) focus(label string) {
	p.Helper()
	p.waitFor("(e => (e.focus(), document.activeElement === e))(" + control(label) + ")")
}

func (p *tab) key(keys string, modifiers ...chromedp.Modifier) {
	p.Helper()
	p.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// press gives each control the focus in turn, and presses Enter.
func (p *tab) press(labels ...string) {
	p.Helper()
	for _, label := range labels {
		p.waitFor("!document.querySelector('[aria-busy=true]')")
		p.focus(label)
		p.key(kb.Enter)
	}
}

// fill selects what a field holds and types over it.
func (p *tab) fill(label, text string) {
	p.Helper()
	p.focus(label)
	p.key("a", chromedp.ModifierCtrl)
	p.key(kb.Backspace) // Typed over coloured text, Chromium would try inline styles, which the policy refuses.
	call(p, input.InsertText, input.InsertTextParams{Text: text})
}

// choose picks an option of a list by typing its name.
func (p *tab) choose(label, option string) {
	p.Helper()
	p.focus(label)
	p.key(option)
}

func (p *tab) attach(label, file string) {
	p.Helper()
	p.focus(label)
	field := call(p, runtime.Evaluate, runtime.EvaluateParams{Expression: "document.activeElement"})
	call(p, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: []string{file}, ObjectID: field.Result.ObjectID})
}

func (p *tab) idle() {
	p.Helper()
	p.waitFor("document.querySelector('.editor') && !document.querySelector('.work .waiting')")
}

// start types a text into the editor and runs all of it.
func (p *tab) start(text string) {
	p.Helper()
	p.idle()
	p.fill("Query text", text)
	p.key(kb.Enter, chromedp.ModifierCtrl, chromedp.ModifierShift)
}

func (p *tab) run(text string) {
	p.Helper()
	p.start(text)
	p.idle()
}

func (p *tab) editorHolds(text string) {
	p.Helper()
	p.lists(".cm-line", text)
}

func (p *tab) signIn(token string) {
	p.Helper()
	p.fill("Link or token", token)
	p.key(kb.Enter)
}
