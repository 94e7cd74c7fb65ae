package journal

const MaxFramePositions = maxFramePositions
