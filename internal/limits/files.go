package limits

import "time"

// ReadLines is how many lines one read returns, so that a long file costs the
// model a page of context and not all of it.
const ReadLines = 2000

// ReadBytes is how much text one read, search or listing returns, so that it costs the model only a page of
// context.
const ReadBytes = 50 << 10

// WholeFileBytes is the largest file that is edited, replaced or read whole,
// because several copies of it are in memory at once. A larger file can still
// be searched, and read a page at a time.
const WholeFileBytes = 32 << 20

// EditsPerCall is how many replacements one edit may hold, since each is a
// search of the whole file.
const EditsPerCall = 1000

// ReplacedPlaces is how many occurrences one edit with replaceAll may replace.
const ReplacedPlaces = 10000

// PatchFiles is how many files one patch may name, since each is a synced write.
const PatchFiles = 1000

// PatchBytes is how large the files of one patch may be together, since all are
// held in memory until the last is written.
const PatchBytes = 64 << 20

// FileLockWait is how long a write waits for another writer of the same file.
// smith's own writes end well within it.
const FileLockWait = 10 * time.Second

// ImageSide is the longest side, in pixels, of an image sent to a model. A
// provider may refuse more once a request holds many images.
const ImageSide = 2000

// ImageBytes is the largest image sent to a model. In base64 it stays under
// the 5 MB that the strictest provider takes.
const ImageBytes = 3 << 20

// ImagePixels is the largest image that is decoded. A small file can describe
// a picture that would fill the memory.
const ImagePixels = 64 << 20

// SearchResults is the most matches or paths that one search may ask for,
// since they are held in memory to be sorted.
const SearchResults = 100_000

// SearchContext is the most lines shown on each side of a search match. For more, the model reads the file.
const SearchContext = 100

// SearchLineChars is how much of a matching line is shown, which keeps
// minified files from crowding out other matches.
const SearchLineChars = 500

// GlobGroups is how many {a,b} groups a glob may have, since each multiplies the
// work of matching it.
const GlobGroups = 6

// IgnoreFileBytes is how much of an ignore file is read. Every path is tried
// against every rule, and real files are a thousandth of this.
const IgnoreFileBytes = 1 << 20
