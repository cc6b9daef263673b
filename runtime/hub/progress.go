package hub

import (
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const (
	// quietBytes is the size below which a download goes unreported.
	quietBytes = 4 << 20
	// A terminal's one line is redrawn often. A log gets a line now and then.
	redrawInterval = 200 * time.Millisecond
	logInterval    = 15 * time.Second
)

func (c *Client) printf(format string, args ...any) {
	if c.progress == nil {
		return
	}
	c.printing.Lock()
	defer c.printing.Unlock()
	fmt.Fprintf(c.progress, format, args...)
}

// meter counts and reports the bytes that are written to it.
type meter struct {
	client      *Client
	name        string
	done, total int64 // total is zero if the server did not say
	terminal    bool
	shown       time.Time
}

func (c *Client) newMeter(f File, offset, remaining int64) *meter {
	m := &meter{client: c, name: f.Repo + "/" + f.Path, done: offset}
	if remaining >= 0 {
		m.total = offset + remaining
	}
	if file, ok := c.progress.(*os.File); ok {
		m.terminal = term.IsTerminal(int(file.Fd()))
	}
	return m
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	interval := logInterval
	if m.terminal {
		interval = redrawInterval
	}
	if max(m.done, m.total) >= quietBytes && time.Since(m.shown) >= interval {
		m.show()
	}
	return len(p), nil
}

func (m *meter) show() {
	m.shown = time.Now()
	line := fmt.Sprintf("Downloading %s: %s", m.name, humanize.Bytes(uint64(m.done)))
	if m.total > 0 {
		line = fmt.Sprintf("Downloading %s: %d%% of %s", m.name, 100*m.done/m.total, humanize.Bytes(uint64(m.total)))
	}
	if m.terminal {
		m.client.printf("\r%s\x1b[K", line)
	} else {
		m.client.printf("%s\n", line)
	}
}

func (m *meter) finish() {
	if m.shown.IsZero() {
		return
	}
	m.show()
	if m.terminal {
		m.client.printf("\n")
	}
}
