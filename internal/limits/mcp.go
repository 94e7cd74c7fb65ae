package limits

import "time"

// MCPStart is how long an MCP server without a timeout of its own has to start
// and list its tools. It leaves room for npx to download one.
const MCPStart = 30 * time.Second

// MCPDirectWait is how long after its start a server whose tools are direct may delay a request.
const MCPDirectWait = 10 * time.Second

// MCPCall is how long a server without a timeout of its own may be silent during a call. A progress report
// restarts the time.
const MCPCall = time.Minute

// MCPFewTools is how many tools the servers with no exposure setting may have together and still offer them
// directly. The search tool costs about as many tokens as that.
const MCPFewTools = 10

// MCPItems is the most tools, prompts or resources, and the most pages of them, that smith lists from one
// server. It stops an endless list.
const MCPItems = 2000

// MCPMessageBytes is the largest message that a server may send. It holds an
// image of 10 MiB.
const MCPMessageBytes = 16 << 20

// MCPResultBytes is how much text of one result a model gets, as for a command.
// The whole is saved to a file.
const MCPResultBytes = 50 << 10

// MCPDescriptionChars is how much of a tool's description, or of a server's
// instructions, is kept, since requests repeat it.
const MCPDescriptionChars = 4000

// MCPServerNameChars is the longest name of a server. It leaves room for its
// tools' own names in the 64 characters that providers take.
const MCPServerNameChars = 40
