//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"

	"smith.example/smith/internal/testing/check"
)

// manyPhotographs has the model read JPEGs and PNGs of 12 and 48 megapixels in one reply.
func manyPhotographs(r *rig, n int) job {
	var names []string
	for _, size := range []image.Point{{4032, 3024}, {8064, 6048}} {
		picture := photograph(size)
		var asJPEG, asPNG bytes.Buffer
		check.NoError(r, jpeg.Encode(&asJPEG, picture, &jpeg.Options{Quality: 92}))
		check.NoError(r, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&asPNG, picture))
		names = append(names, fmt.Sprint(size.X, ".jpg"), fmt.Sprint(size.X, ".png"))
		r.write(names[len(names)-2], asJPEG.String())
		r.write(names[len(names)-1], asPNG.String())
	}
	j := job{atOnce: true}
	for i := range n {
		j.calls = append(j.calls, read(names[i%len(names)]))
	}
	return j.through("print")
}

// photograph is a gradient with grain, which is coarse enough for a PNG to stay under the limit for a file.
func photograph(size image.Point) image.Image {
	const grain = 4
	picture, noise := image.NewRGBA(image.Rectangle{Max: size}), rand.NewChaCha8([32]byte{})
	row := make([]byte, size.X/grain)
	for y := range size.Y {
		if y%grain == 0 {
			_, _ = noise.Read(row)
		}
		for x := range size.X {
			shade := row[x/grain] / 8
			copy(picture.Pix[picture.PixOffset(x, y):],
				[]byte{byte(x*200/size.X) + shade, byte(y*200/size.Y) + shade, 100 + shade, 255})
		}
	}
	return picture
}
