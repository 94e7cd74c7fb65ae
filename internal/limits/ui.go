package limits

// ComponentDepth is how deep a plugin's components may nest. Real ones need a
// handful of levels, and drawing is recursive.
const ComponentDepth = 32

// ComponentGap is the most empty lines between a column's children: more would
// push everything else off the screen.
const ComponentGap = 8
