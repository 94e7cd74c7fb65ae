// Package journal stores a sequence of opaque payloads in one append-only
// file, so that a crash loses none that was synced and damage never goes
// unnoticed. It has one writer and any number of readers.
//
// # Format
//
// A file is a header, the same header again, and then frames and marks. Numbers
// are unsigned varints unless a width is given. A sum is the first bytes of the
// SHA-256 of everything before it in the same header, frame or mark.
//
//	header  | "\x89smith\n" | version 1 | salt 4 | length 4, big-endian | meta | sum 8 |
//	frame   | salt 4 | 'F' | seq | checkpoint | length | previous 8 | payload | sum 8 |
//	mark    | salt 4 | 'M' | seq | sum 4 |
//
// The header is doubled because every frame depends on it: one bad byte must
// not cost the whole file.
//
// The salt is random for each file and starts every frame and mark, so a reader
// can begin anywhere: at the end to open the file, in the middle to bisect for
// a frame, or past damage. Its first byte is 0xF8 or more and the others are
// less, so it occurs in no UTF-8 text and cannot overlap itself. Where a
// payload holds the salt, a zero byte is stored after it, and length counts
// that byte. Thus not even a copy of the file inside a payload passes for frames.
//
// A frame's seq counts from 1 with no gaps. Checkpoint is the seq of the latest
// checkpoint frame up to this one, or 0, so the last frame says where loading
// may start. The sum is also the frame's chain hash. Previous is the sum of the
// frame before, or of the header; storing it lets a frame past damage verify.
//
// A mark is appended after each sync and says that the file is durable through
// the frame seq. Frames that were appended during the sync lie before the mark
// and are not covered by it. A mark is not itself synced until the next sync,
// so it can be lost, but it is never wrong.
//
// # Recovery
//
// Bytes that fail to verify before the end of the last marked frame were once
// durable: that is damage, reported as a [DamageError]. After that point whole
// frames that continue the chain are kept, since they may have been synced and
// acknowledged. The rest is a torn tail, which [OpenWriter] sets aside.
package journal
