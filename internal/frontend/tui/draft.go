package tui

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/plain"
)

// draftDelay is the most typing that a crash can lose.
const draftDelay = 200 * time.Millisecond

// load restores the draft that an earlier smith left, and reads the prompt history.
func (c *composer) load() {
	store := c.store
	c.runner.inTurn(&c.disk, func() job {
		return func() func() {
			draft, images := store.AdoptDraft()
			prompts, err := store.Prompts()
			return func() {
				c.reportDiskError(err)
				c.restore(draft, images...)
				c.savedImages = images
				c.prompts = append(c.prompts, prompts...)
			}
		}
	})
}

func (c *composer) saveSoon() {
	if !c.savePending {
		c.savePending = true
		c.runner.after(draftDelay, c.save)
	}
}

func (c *composer) save() {
	c.savePending = false
	c.runner.inTurn(&c.disk, func() job {
		write := c.prepareSave()
		return func() func() {
			err := write()
			return func() { c.reportDiskError(err) }
		}
	})
}

// prepareSave returns a function that writes the current draft and the new prompts.
func (c *composer) prepareSave() func() error {
	_, images := c.Content()
	imagesChanged := !slices.EqualFunc(images, c.savedImages, sameImage)
	c.savedImages = images
	store, prompts, draft := c.store, c.unsaved, c.draft()
	c.unsaved = nil
	return func() (err error) {
		for _, prompt := range prompts {
			err = errors.Join(err, store.Add(prompt))
		}
		if imagesChanged {
			err = errors.Join(err, store.SaveImages(images))
		}
		return errors.Join(err, store.SaveDraft(draft))
	}
}

// draft is all that the user has written and no session has accepted.
func (c *composer) draft() string {
	text, _ := c.Content()
	return strings.Trim(strings.Join(c.sending, "\n")+"\n"+c.refill.aside+text, "\n")
}

// saveAtExit saves the draft, or else leaves it on the screen.
func (c *composer) saveAtExit() {
	if c.disk.busy && c.Text() == "" && c.prompts == nil {
		return // An earlier draft may have been adopted, and not yet shown.
	}
	if err := c.prepareSave()(); err != nil && c.draft() != "" {
		fmt.Fprintf(os.Stdout, "\nYour draft could not be saved (%s), so here it is:\n%s\n", plain.Line(err.Error()),
			plain.Text(c.draft()))
	}
}

func (c *composer) reportDiskError(err error) {
	if err != nil && !c.diskFailed {
		c.diskFailed = true
		c.warn("Drafts and prompt history cannot be saved: " + err.Error())
	}
}
