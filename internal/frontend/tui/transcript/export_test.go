package transcript

const MaxBlocks = maxBlocks
