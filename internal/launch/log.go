package launch

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

const (
	// maxLogBytes bounds the log, to which a learner's every error may add a line.
	maxLogBytes  = 16 << 20
	keptLogBytes = 1 << 20
	tailBytes    = 3000
)

// failure adds the end of the child's output to err.
func (p Place) failure(c *child, err error) error {
	tail, readErr := p.logTail(c.logStart, tailBytes)
	if readErr != nil || len(tail) == 0 {
		return err
	}
	return fmt.Errorf("%w; %s ends with:\n%s", err, p.LogPath(), bytes.TrimSpace(tail))
}

// logTail returns at most limit bytes of whole lines, none from before start.
func (p Place) logTail(start, limit int64) ([]byte, error) {
	f, err := os.Open(p.LogPath())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	from := max(start, size-limit)
	tail, err := io.ReadAll(io.NewSectionReader(f, from, limit))
	if _, rest, _ := bytes.Cut(tail, []byte("\n")); from > start && len(rest) > 0 {
		tail = rest
	}
	return tail, err
}

// trimLog cuts an overgrown log down to its end, in place, since the server
// holds it open.
func (p Place) trimLog() error {
	info, err := os.Stat(p.LogPath())
	if err != nil || info.Size() <= maxLogBytes {
		return err
	}
	tail, err := p.logTail(0, keptLogBytes)
	if err != nil {
		return err
	}
	return os.WriteFile(p.LogPath(), tail, 0o600)
}
