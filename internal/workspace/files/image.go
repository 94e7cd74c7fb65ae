package files

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	_ "image/gif" // registers its format
	"image/jpeg"
	"image/png"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	_ "golang.org/x/image/bmp" // registers its format
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // registers its format

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
)

// FileImage is a picture within the providers' limits.
type FileImage struct {
	Data         []byte `json:"data"`
	MIMEType     string `json:"mime_type"`
	Width        int    `json:"width"`
	Height       int    `json:"height"`
	SourceWidth  int    `json:"source_width" doc:"The width before it was scaled down."`
	SourceHeight int    `json:"source_height" doc:"The height before it was scaled down."`
}

// ErrNotImage is returned by [FitImage] for other kinds of data.
var ErrNotImage = errors.New("is not a PNG, JPEG, GIF, WebP or BMP image")

// imageSlot lets the process work on one image at a time. A photograph takes up to
// 200 MB while it is decoded, and a reply may read dozens.
var imageSlot = sync.OnceValue(func() chan struct{} { return make(chan struct{}, 1) })

// FitImage recognises an image by its content, checks that it is whole, and
// scales it down if it is beyond the providers' limits.
func FitImage(data []byte) (*FileImage, error) {
	if imageFormat(data) == "" {
		return nil, ErrNotImage
	}
	return loadImage(context.Background(), func() ([]byte, error) { return data, nil })
}

// ImageBlock is [FitImage] for a part of a message.
func ImageBlock(data []byte) (llm.Block, error) {
	fitted, err := FitImage(data)
	if err != nil {
		return llm.Block{}, err
	}
	return llm.Block{Type: llm.Image, Data: fitted.Data, MIMEType: fitted.MIMEType}, nil
}

// loadImage waits for its turn before it reads the data, so that those who wait hold none.
func loadImage(ctx context.Context, read func() ([]byte, error)) (*FileImage, error) {
	select {
	case imageSlot() <- struct{}{}:
		defer func() { <-imageSlot() }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	data, err := read()
	if err != nil {
		return nil, err
	}
	if imageFormat(data) == "png" {
		data = withoutDamagedChunks(data)
	}
	return fit(data)
}

// withoutDamagedChunks drops a PNG's optional chunks whose checksums are wrong,
// as viewers do. Many files have a colour profile like that.
func withoutDamagedChunks(data []byte) []byte {
	const signature, framing, optional = 8, 12, 0x20
	var kept [][]byte
	from := 0
	for at := signature; at+framing <= len(data) && int(binary.BigEndian.Uint32(data[at:])) <= len(data)-at-framing; {
		chunk := data[at:][:framing+int(binary.BigEndian.Uint32(data[at:]))]
		if end := len(chunk) - 4; chunk[4]&optional != 0 &&
			crc32.ChecksumIEEE(chunk[4:end]) != binary.BigEndian.Uint32(chunk[end:]) {
			kept, from = append(kept, data[from:at]), at+len(chunk)
		}
		at += len(chunk)
	}
	if kept == nil {
		return data
	}
	return slices.Concat(append(kept, data[from:])...)
}

const imageMagicBytes = 16

// imageFormat names the format that data begins like, if any.
func imageFormat(data []byte) string {
	_, format, _ := image.DecodeConfig(bytes.NewReader(data[:min(len(data), imageMagicBytes)]))
	return format
}

// largePixels is the size from which an image is taken for a photograph. A 4K screenshot is smaller.
const largePixels = 10_000_000

// photographBytes is the size to which an image of ten million pixels or more is reduced, so that one request
// can hold forty.
const photographBytes = 300 << 10

func fit(data []byte) (*FileImage, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	pixels, capacity := config.Width*config.Height, limits.ImageBytes
	if err == nil && (pixels > limits.ImagePixels || min(config.Width, config.Height) < 1) {
		err = fmt.Errorf("it has %dx%d pixels, and the limit is %d million",
			config.Width, config.Height, limits.ImagePixels/1_000_000)
	}
	if err == nil && pixels >= largePixels {
		capacity = photographBytes
		// Left to itself, the collector would let the pixels of several images pile up.
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	var source image.Image
	if err == nil {
		source, _, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return nil, fmt.Errorf("is an image that cannot be shown: %w", err)
	}
	width, height := source.Bounds().Dx(), source.Bounds().Dy()
	side, rotation := max(width, height), orientation(data)
	// Some providers take no GIF, or no animated one.
	if format != "gif" && format != "bmp" && side <= limits.ImageSide && len(data) <= limits.ImageBytes &&
		rotation == upright {
		return &FileImage{data, "image/" + format, width, height, width, height}, nil
	}
	if rotation >= firstSideways {
		width, height = height, width
	}
	if source = reduce(source, side/limits.ImageSide); pixels >= largePixels {
		runtime.GC() // what follows can reuse the memory of the full picture
	}
	for target := min(side, limits.ImageSide); ; target = target * 3 / 4 {
		fitted := &FileImage{
			Width:        max(1, width*target/side),
			Height:       max(1, height*target/side),
			SourceWidth:  width,
			SourceHeight: height,
		}
		err := fitted.encode(redraw(source, fitted.Width, fitted.Height, rotation), format == "jpeg", capacity)
		if !errors.Is(err, errTooManyBytes) {
			return fitted, err
		}
	}
}

// encode tries to fit a picture into capacity bytes. It prefers PNG, which keeps the text of a screenshot sharp.
func (i *FileImage) encode(picture image.Image, photograph bool, capacity int) error {
	out := limitedBuffer{capacity: capacity}
	if !photograph && png.Encode(&out, picture) == nil {
		i.Data, i.MIMEType = bytes.Clone(out.data), "image/png"
		return nil
	}
	for _, quality := range []int{85, 65} {
		out.data = out.data[:0]
		err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: quality})
		if !errors.Is(err, errTooManyBytes) {
			i.Data, i.MIMEType = bytes.Clone(out.data), "image/jpeg"
			return err
		}
	}
	return errTooManyBytes
}

var errTooManyBytes = errors.New("the encoded image is too large")

// limitedBuffer stops an encoder as soon as its output is too large to use.
type limitedBuffer struct {
	data     []byte
	capacity int
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.capacity {
		return 0, errTooManyBytes
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// reduce shrinks a picture by a whole factor, averaging each square of pixels. That is
// several times faster than the general scaler, which is left with little to do.
func reduce(source image.Image, factor int) image.Image {
	bounds := source.Bounds()
	if factor < 2 || min(bounds.Dx(), bounds.Dy()) < factor {
		return source
	}
	small := image.NewRGBA(image.Rect(0, 0, bounds.Dx()/factor, bounds.Dy()/factor))
	strip := image.NewRGBA(image.Rect(0, 0, small.Rect.Dx()*factor, factor))
	for y := range small.Rect.Dy() {
		draw.Draw(strip, strip.Rect, source, bounds.Min.Add(image.Pt(0, y*factor)), draw.Src)
		for x := range small.Rect.Dx() {
			var r, g, b, a int
			for row := range factor {
				for p := strip.Pix[strip.PixOffset(x*factor, row):][:4*factor]; len(p) >= 4; p = p[4:] {
					r, g, b, a = r+int(p[0]), g+int(p[1]), b+int(p[2]), a+int(p[3])
				}
			}
			n := factor * factor
			small.SetRGBA(x, y, color.RGBA{uint8(r / n), uint8(g / n), uint8(b / n), uint8(a / n)})
		}
	}
	return small
}

// Exif's orientations run from 1 to 8; from 5 on, width and height trade places.
const (
	upright       = 1
	firstSideways = 5
)

// redraw paints source upright on white, at the given size.
func redraw(source image.Image, width, height, rotation int) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	// Each matrix maps the unit square of the source to that of the picture.
	m := [...]f64.Aff3{
		{1, 0, 0, 0, 1, 0}, {-1, 0, 1, 0, 1, 0}, {-1, 0, 1, 0, -1, 1}, {1, 0, 0, 0, -1, 1},
		{0, 1, 0, 1, 0, 0}, {0, -1, 1, 1, 0, 0}, {0, -1, 1, -1, 0, 1}, {0, 1, 0, -1, 0, 1},
	}[rotation-upright]
	bounds := source.Bounds()
	for row, size := range []float64{float64(width), float64(height)} {
		x, y := m[3*row]*size/float64(bounds.Dx()), m[3*row+1]*size/float64(bounds.Dy())
		m[3*row], m[3*row+1], m[3*row+2] = x, y, m[3*row+2]*size-x*float64(bounds.Min.X)-y*float64(bounds.Min.Y)
	}
	draw.BiLinear.Transform(picture, m, source, bounds, draw.Over, nil)
	return picture
}

// orientation reads from a JPEG's Exif data how the camera was held.
func orientation(data []byte) int {
	const tag, entrySize = 0x112, 12
	_, tiff, found := bytes.Cut(data[:min(len(data), 64<<10)], []byte("Exif\x00\x00"))
	if !found || data[0] != 0xff || len(tiff) < 8 {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int(order.Uint32(tiff[4:])), len(tiff)-2):]
	entries := directory[2:]
	for range min(int(order.Uint16(directory)), len(entries)/entrySize) {
		if value := int(order.Uint16(entries[8:])); order.Uint16(entries) == tag && value >= upright && value <= 8 {
			return value
		}
		entries = entries[entrySize:]
	}
	return upright
}
