package search

const MaxLineBytes = maxLineBytes

const MaxCachedStates = maxCachedStates
