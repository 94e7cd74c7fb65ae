package files_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/files"
)

func TestPages(t *testing.T) {
	long := strings.Repeat("é", 100_000)
	for name, c := range map[string]struct {
		content string
		first   int
		want    files.FilePage
	}{
		"empty":             {"", 1, files.FilePage{}},
		"whole":             {"a\nb\n", 1, files.FilePage{Text: "a\nb\n", Lines: 2, TotalLines: 2}},
		"as many as wanted": {"a\nb\nc", 1, files.FilePage{Text: "a\nb\nc", Lines: 3, TotalLines: 3}},
		"by lines": {"a\nb\nc\nd\ne", 2,
			files.FilePage{Text: "b\nc\nd\n", Lines: 3, More: true, TotalLines: 5}},
		"by bytes":     {"a\n" + long, 1, files.FilePage{Text: "a\n", Lines: 1, More: true, TotalLines: 2}},
		"past the end": {"a\n", 2, files.FilePage{TotalLines: 1}},
		"a giant line": {long + "\nb", 1,
			files.FilePage{Text: "éééé", Lines: 1, Cut: true, More: true, TotalLines: 2}},
		"after a giant":   {long + "\nb", 2, files.FilePage{Text: "b", Lines: 1, TotalLines: 2}},
		"a mark and CRLF": {"\ufeffa\r\nb\r\n", 1, files.FilePage{Text: "a\nb\n", Lines: 2, TotalLines: 2}},
		"lone CRs":        {"a\rb\rc", 2, files.FilePage{Text: "b\nc", Lines: 2, TotalLines: 3}},
		"UTF-16":          {"\xff\xfe\xe9\x00\r\x00\n\x00", 1, files.FilePage{Text: "é\n", Lines: 1, TotalLines: 1}},
		"Latin-1":         {"caf\xe9", 1, files.FilePage{Text: "caf\ufffd", Lines: 1, TotalLines: 1, Lossy: true}},
		"no bitmap":       {"BMW", 1, files.FilePage{Text: "BMW", Lines: 1, TotalLines: 1}},
	} {
		c.want.Path, c.want.Size, c.want.Hash = fileWith(t, c.content), int64(len(c.content)), hash(c.content)
		if got, err := files.ReadPage(t.Context(), c.want.Path,
			files.Range{First: c.first, Lines: 3, Bytes: 9}); got != c.want ||
			err != nil {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := files.ReadPage(
		t.Context(), fileWith(t, "\x7fELF\x00"), files.Range{First: 1, Lines: 1, Bytes: 9},
	); !errors.Is(
		err,
		files.ErrBinary,
	) {
		t.Errorf("a binary file: %v", err)
	}
}

func TestAHugeFileIsReadNoFurtherThanThePage(t *testing.T) {
	path := fileWith(t, strings.Repeat("line\n", 10_000))
	check.NoError(t, os.Truncate(path, 100<<30))
	got := check.Must(files.ReadPage(t.Context(), path, files.Range{First: 9000, Lines: 1, Bytes: 9}))
	if want := (files.FilePage{Path: path, Text: "line\n", Lines: 1, More: true, Size: 100 << 30}); got != want {
		t.Errorf("got %+v", got)
	}
}

// halves is a picture that is white on the left and black on the right.
func halves(width, height int) *image.Gray {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		if i%width < width/2 {
			picture.Pix[i] = 255
		}
	}
	return picture
}

func encoded(format string, picture image.Image) []byte {
	var out bytes.Buffer
	switch format {
	case "png":
		check.Must(0, png.Encode(&out, picture))
	case "jpeg":
		check.Must(0, jpeg.Encode(&out, picture, nil))
	case "gif":
		check.Must(0, gif.Encode(&out, picture, nil))
	case "bmp":
		check.Must(0, bmp.Encode(&out, picture))
	}
	return out.Bytes()
}

func isWhite(picture image.Image, x, y int) bool {
	return color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y > 128
}

func TestImagesAreFitted(t *testing.T) {
	for format, mimeType := range map[string]string{"png": "image/png", "jpeg": "image/jpeg", "gif": "image/png",
		"bmp": "image/png"} {
		for width, want := range map[int]image.Point{40: {40, 10}, 4000: {2000, 5}} {
			got := check.Must(
				files.ReadPage(t.Context(), fileWith(t, string(encoded(format, halves(width, 10)))),
					files.Range{})).Image
			picture, kind, err := image.Decode(bytes.NewReader(got.Data))
			check.NoError(t, err)
			if got.MIMEType != mimeType || "image/"+kind != mimeType || picture.Bounds().Size() != want ||
				got.SourceWidth != width ||
				!isWhite(picture, 1, 1) ||
				isWhite(picture, want.X-1, 1) {
				t.Errorf("a %s of width %d gives a %s of %v", format, width, got.MIMEType, picture.Bounds())
			}
		}
	}
}

func TestAPNGWithADamagedExtraIsRead(t *testing.T) {
	const afterHeader = 33
	whole := encoded("png", halves(40, 10))
	damaged := slices.Insert(slices.Clone(whole), afterHeader, []byte("\x00\x00\x00\x01iCCPx\x00\x00\x00\x00")...)
	if got, err := files.ReadPage(t.Context(), fileWith(t, string(damaged)), files.Range{}); err != nil ||
		!bytes.Equal(got.Image.Data, whole) {
		t.Errorf("got %+v, %v", got.Image, err)
	}
}

func TestAHeavyImageIsMadeLighter(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 900, 900))
	check.Must(rand.NewChaCha8([32]byte{}).Read(noise.Pix))
	data := encoded("png", noise)
	if got := check.Must(files.FitImage(data)); len(data) <= limits.ImageBytes || len(got.Data) > limits.ImageBytes {
		t.Errorf("%d bytes became %d", len(data), len(got.Data))
	}
}

// sideways is a JPEG whose Exif data says to turn it a quarter clockwise.
func sideways() []byte {
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	return slices.Insert(encoded("jpeg", halves(40, 10)), 2, []byte(exif)...)
}

func TestAPhotographIsTurnedUpright(t *testing.T) {
	picture := check.Must(jpeg.Decode(bytes.NewReader(check.Must(files.FitImage(sideways())).Data)))
	if picture.Bounds().Size() != image.Pt(10, 40) || !isWhite(picture, 5, 5) || isWhite(picture, 5, 35) {
		t.Errorf("the picture is %v, or upside down", picture.Bounds())
	}
}

func TestBadImagesAreRefused(t *testing.T) {
	whole := encoded("png", halves(40, 10))
	for want, data := range map[string][]byte{
		"cannot be shown":    whole[:len(whole)-20],
		"65535x65535 pixels": []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"),
		"is not a PNG":       []byte("text"),
	} {
		if _, err := files.FitImage(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzExif(f *testing.F) {
	photograph := sideways()
	f.Add(photograph[12:38])
	f.Fuzz(func(t *testing.T, tiff []byte) {
		data := slices.Clone(photograph)
		copy(data[12:38], tiff)
		if fitted, err := files.FitImage(data); err != nil || fitted.Width*fitted.Height != 400 {
			t.Errorf("got %+v, %v", fitted, err)
		}
	})
}

func BenchmarkReadPage(b *testing.B) {
	path := fileWith(b, strings.Repeat("a line of some forty bytes, as in code.\n", 50))
	b.ReportAllocs()
	for b.Loop() {
		check.Must(
			files.ReadPage(b.Context(), path, files.Range{First: 1, Lines: limits.ReadLines, Bytes: limits.ReadBytes}))
	}
}
