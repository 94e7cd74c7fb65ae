package limits

// ResourcePaths is how many files and folders one search for skills or prompt
// templates visits. It happens at launch, and a link to a large tree must not stall that.
const ResourcePaths = 5000

// ImportLineBytes is the longest line of a Pi session that is imported. Its
// entry must fit in one commit.
const ImportLineBytes = 60 << 20
