package files_test

import (
	"bytes"
	"image"
	"math/rand/v2"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/files"
)

func TestFortyPhotographsFitOneRequest(t *testing.T) {
	// The left half is white, and the right has grain that compresses badly.
	photograph := image.NewGray(image.Rect(0, 0, 4032, 3024))
	check.Must(rand.NewChaCha8([32]byte{}).Read(photograph.Pix))
	for y := range 3024 {
		copy(photograph.Pix[y*photograph.Stride:], bytes.Repeat([]byte{255}, 2016))
	}
	got := check.Must(files.FitImage(encoded("jpeg", photograph)))
	picture, _, err := image.Decode(bytes.NewReader(got.Data))
	check.NoError(t, err)
	if 40*len(got.Data) > limits.RequestImageBytes || got.Width < 1000 || got.SourceWidth != 4032 ||
		!isWhite(picture, got.Width*45/100, got.Height-1) {
		t.Errorf("got %d bytes of %v", len(got.Data), picture.Bounds())
	}
}
