package print

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// OpenKeyboard returns the process's terminal, or nil if it has none or is in
// the background, where reading would stop it. It works when stdin is a pipe.
func OpenKeyboard() *os.File {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return nil
	}
	if group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP); err != nil || group != unix.Getpgrp() {
		_ = tty.Close()
		return nil
	}
	return tty
}

// dialogs puts questions to the user, one at a time, a line for each answer.
type dialogs struct {
	keyboard *os.File
	reply    func(session.Answer)

	mu      *sync.Mutex // the watcher's, held around update
	screen  *screen
	queue   []session.Dialog
	reading bool
}

func (d *dialogs) update(dialog session.Dialog) {
	at := slices.IndexFunc(d.queue, func(queued session.Dialog) bool { return queued.ID == dialog.ID })
	switch {
	case !dialog.Closed && at < 0:
		d.queue = append(d.queue, dialog)
		if len(d.queue) == 1 {
			d.askFirst()
		}
	case dialog.Closed && at == 0:
		d.screen.ask("(withdrawn)\n")
		d.next()
	case dialog.Closed && at > 0:
		d.queue = slices.Delete(d.queue, at, at+1)
	}
}

func (d *dialogs) next() {
	d.screen.release()
	d.queue = d.queue[1:]
	if len(d.queue) > 0 {
		d.askFirst()
	}
}

func (d *dialogs) askFirst() {
	// Keys that were typed before the question must not answer it.
	discardInput(int(d.keyboard.Fd()))
	d.screen.ask(question(d.queue[0]))
	if !d.reading {
		d.reading = true
		go d.read()
	}
}

// read takes one line from the terminal. A read cannot be interrupted on every
// system, so after a withdrawn question it serves the next, or ends with the process.
func (d *dialogs) read() {
	line, err := bufio.NewReader(d.keyboard).ReadString('\n')
	if answer, ok := d.take(line, err != nil); ok {
		d.reply(answer)
	}
}

// take makes a line the answer to the first question, or asks again if it is none.
func (d *dialogs) take(line string, inputEnded bool) (answer session.Answer, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reading = false
	if len(d.queue) == 0 {
		return answer, false
	}
	if inputEnded {
		line = ""
		d.screen.ask("\n")
	}
	if answer, ok = parseAnswer(d.queue[0], strings.TrimSpace(line)); ok {
		d.next()
	} else {
		d.askFirst()
	}
	return answer, ok
}

func question(dialog session.Dialog) string {
	var text strings.Builder
	fmt.Fprintln(&text, strings.TrimSpace(dialog.Title+"\n"+dialog.Message))
	var data ui.DialogData
	if json.Unmarshal(dialog.Data, &data) == nil && data.Wants != "" && data.Body != nil {
		fmt.Fprintln(&text, plain.Text(data.Body.Source()))
	}
	for i, option := range dialog.Options {
		fmt.Fprintf(&text, "  %d. %s\n", i+1, plain.Line(option))
	}
	switch {
	case len(dialog.Options) > 0:
		text.WriteString("Type a number, or just Enter to refuse: ")
	case dialog.Kind == "confirm":
		text.WriteString("y or N: ")
	default:
		text.WriteString("Type a line, or just Enter to cancel: ")
	}
	return text.String()
}

// parseAnswer reads what the user typed. Nothing typed never means yes.
func parseAnswer(dialog session.Dialog, line string) (answer session.Answer, ok bool) {
	answer.Dialog = dialog.ID
	switch {
	case len(dialog.Options) > 0 && line != "":
		number, err := strconv.Atoi(line)
		if err != nil || number < 1 || number > len(dialog.Options) {
			return answer, false
		}
		answer.Value = dialog.Options[number-1]
	case dialog.Kind == "confirm":
		answer.Value, ok = map[string]string{"y": "yes", "yes": "yes", "n": "no", "no": "no",
			"": "no"}[strings.ToLower(line)]
		return answer, ok
	default:
		answer.Value, answer.Cancelled = line, line == ""
	}
	return answer, true
}
