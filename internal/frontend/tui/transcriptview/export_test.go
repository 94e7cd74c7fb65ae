package transcriptview

const MaxBlocks = maxBlocks
