package wire

import (
	"net/http"
	"regexp"

	"smith.example/smith/llm"
)

// imageLoad is an amount of images.
type imageLoad struct{ count, bytes int }

func (l imageLoad) within(most imageLoad) bool { return l.count <= most.count && l.bytes <= most.bytes }
func (l imageLoad) half() imageLoad            { return imageLoad{l.count / 2, l.bytes / 2} }

// fitImages returns how many of the oldest images a request must leave out, and
// what it then carries. Images take few tokens, so compaction does not keep them
// under a provider's limits. Half go at a time, since each cut costs the
// provider's cache, but those that the model has yet to see go last of all.
// The cuts depend on the messages alone, so a restart makes the same ones.
func fitImages(messages []*llm.Message, most imageLoad) (omitted int, load imageLoad) {
	var sizes []int
	seen := 0 // how many of them the model has replied to
	cut := func() {
		if load.within(most) {
			return
		}
		for omitted < seen && !load.within(most.half()) || load.count > 1 && !load.within(most) {
			load.count--
			load.bytes -= sizes[omitted]
			omitted++
		}
	}
	for _, m := range messages {
		if m.Role == llm.Assistant {
			cut()
			seen = len(sizes)
			continue
		}
		for i := range m.Content {
			if block := &m.Content[i]; block.Type == llm.Image {
				sizes = append(sizes, len(block.Data))
				load.count++
				load.bytes += len(block.Data)
			}
		}
	}
	cut()
	return omitted, load
}

// fewerImages answers a refusal of the amount of images by halving it, and
// reports whether it did. Providers' limits run from five to thousands.
func (t *transcript) fewerImages(f *failure) bool {
	if t.imageLoad.count < 2 {
		return false
	}
	tooMany := regexp.MustCompile(`(?i)too many images|number of images|\d+ image(s|\(s\))`)
	switch {
	case tooMany.MatchString(f.detail) && f.fault != llm.FaultRateLimit:
		t.imageLimit.count = t.imageLoad.count / 2
	case f.status == http.StatusRequestEntityTooLarge && t.imageLoad.bytes > len(t.bytes)/2:
		t.imageLimit.bytes = t.imageLoad.bytes / 2
	default:
		return false
	}
	return true
}

// Images returns the images in messages.
func Images(messages ...llm.Message) []llm.Block {
	var images []llm.Block
	for i := range messages {
		for _, block := range messages[i].Content {
			if block.Type == llm.Image {
				images = append(images, block)
			}
		}
	}
	return images
}

// SeeImage replaces a result's text on wires that send its image separately.
const SeeImage = "(see the image that follows)"
