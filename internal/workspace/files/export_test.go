package files

// TemporaryPrefix lets a test leave the file that a crash would.
var TemporaryPrefix = temporaryPrefix
