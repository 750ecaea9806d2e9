package main

import (
	"fmt"
	"io"
	"strings"
)

const progressWidth = 30

// progressBar draws on a terminal, and nowhere else.
type progressBar struct {
	terminal    io.Writer
	drawn       string
	done, total int64
}

func newProgressBar(to io.Writer) *progressBar {
	if isTerminal(to) {
		return &progressBar{terminal: to}
	}
	return &progressBar{terminal: io.Discard}
}

func (b *progressBar) show(done, total int64) {
	if total <= 0 {
		return
	}
	percent := int(min(100, 100*done/total))
	line := fmt.Sprintf("Verifying [%-*s] %3d%%", progressWidth, strings.Repeat("#", percent*progressWidth/100), percent)
	if line != b.drawn {
		b.drawn = line
		_, _ = io.WriteString(b.terminal, "\r"+line)
	}
}

// Write moves the bar by each byte of total.
func (b *progressBar) Write(p []byte) (int, error) {
	b.done += int64(len(p))
	b.show(b.done, b.total)
	return len(p), nil
}

func (b *progressBar) clear() {
	if b.drawn != "" {
		_, _ = io.WriteString(b.terminal, "\r"+strings.Repeat(" ", len(b.drawn))+"\r")
	}
}
