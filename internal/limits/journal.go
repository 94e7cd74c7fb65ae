package limits

// FrameBytes is the largest commit in a session file. A commit is read and checked whole, so this limits a
// reader's memory. It leaves room for a prompt with several full-size images.
const FrameBytes = 64 << 20
