package limits

// PluginValueDepth is how deeply a value may nest as it crosses to or from a
// plugin. It is what stops a table that contains itself.
const PluginValueDepth = 100
