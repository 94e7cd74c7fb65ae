package session

import (
	"encoding/json"

	"smith.example/smith/llm"
)

// Submission is a prompt, a slash command, or (if Action is set) an action.
type Submission struct {
	Text   string      `json:"text,omitempty" cbor:"1,keyasint,omitempty"`
	Images []llm.Block `json:"images,omitempty" cbor:"2,keyasint,omitempty"`
	// Literal has Text go to the model even if it looks like a command.
	Literal bool `json:"literal,omitzero" cbor:"3,keyasint,omitempty"`
	// Delivery says when a prompt reaches a busy agent. The default is FollowUp.
	Delivery Delivery `json:"delivery,omitempty" cbor:"4,keyasint,omitempty"`
	// Key makes a prompt or command safe to repeat: a second one with the same
	// key does nothing, and gets the first one's receipt.
	Key string `json:"key,omitempty" cbor:"-"`
	// KeyIsNew promises that Key has never been sent, which saves the session a
	// search of its whole file. Clear it to send the submission again.
	KeyIsNew bool `json:"key_is_new,omitzero" cbor:"-"`
	// Source is who sends it. The session fills it in for plugins.
	Source Source  `json:"source,omitempty" cbor:"-"`
	Action *Action `json:"action,omitempty" cbor:"-"`
}

// Source is who sent a submission.
type Source string

// The sources.
const (
	// FromClient is a user, or a program that drives the session.
	FromClient Source = ""
	// FromPlugin is one of the session's plugins.
	FromPlugin Source = "plugin"
)

// Delivery is when a queued prompt reaches the model.
type Delivery string

// The deliveries.
const (
	// Steer is delivered after the tool calls that are running.
	Steer Delivery = "steer"
	// FollowUp is delivered when the agent would otherwise stop.
	FollowUp Delivery = "follow_up"
)

// Action changes a session without a prompt. Kind says which fields it uses.
type Action struct {
	Kind      ActionKind    `json:"kind"`
	Entry     EntryID       `json:"entry,omitzero"`
	Work      WorkID        `json:"work,omitzero"`
	Text      string        `json:"text,omitempty"`
	Summarize bool          `json:"summarize,omitzero"`
	Evidence  Evidence      `json:"evidence,omitempty"`
	Settings  *Settings     `json:"settings,omitempty"`
	Entries   []Entry       `json:"entries,omitempty"`
	Answer    *Answer       `json:"answer,omitempty"`
	Screen    *Screen       `json:"screen,omitempty"`
	Shell     *ShellCommand `json:"shell,omitempty"`
}

// ShellCommand is a command of the user's own, such as one typed after "!".
type ShellCommand struct {
	Command string `json:"command"`
	// ExcludeFromContext keeps the command and its output from the model.
	ExcludeFromContext bool `json:"exclude_from_context,omitzero"`
	// CallID is the caller's name for the command. Its [Progress] and dialogs carry it.
	CallID string `json:"call_id,omitempty"`
}

// ShellResult is the result of a [ShellCommand], as the bash tool or a plugin gave it.
type ShellResult struct {
	Output  string          `json:"output"`
	IsError bool            `json:"is_error"`
	Details json.RawMessage `json:"details,omitempty"`
}

// ShellType is the type of the entry that a [ShellCommand] leaves.
const ShellType = "user_bash"

// ActionKind names an action.
type ActionKind string

// The actions.
const (
	// Resume continues waiting work, or else the queue. Its receipt is
	// that of the prompt that continues, and has no ID if there is none.
	Resume ActionKind = "resume"
	// Decide records Evidence for the unknown effects of Work (zero: of all
	// waiting work), with Text as an external receipt if there is one.
	Decide ActionKind = "decide"
	// LookUp asks the tools of waiting calls for external receipts.
	LookUp ActionKind = "look_up"
	// Rebind lets waiting work continue under the plugins that are loaded now.
	Rebind ActionKind = "rebind"
	// Abandon ends all waiting work.
	Abandon ActionKind = "abandon"
	// Withdraw takes Work (zero: every prompt) back from the queue.
	Withdraw ActionKind = "withdraw"
	// Stop ends the background work Work, and returns its receipt. It also stops
	// the task of a [RunShell], which an abort leaves running.
	Stop ActionKind = "stop"
	// Move makes Entry the leaf. With Summarize, a summary of the branch that
	// is left follows it, written to the instructions in Text.
	Move ActionKind = "move"
	// Label gives Entry the label Text; an empty one removes it.
	Label ActionKind = "label"
	// Name names the session Text.
	Name ActionKind = "name"
	// Configure applies the fields of Settings that are not zero, from the next round.
	Configure ActionKind = "configure"
	// Compact summarises the context, to the instructions in Text. Its receipt
	// can be waited for.
	Compact ActionKind = "compact"
	// Append adds Entries at the leaf, and starts no round. The session sets
	// their ID, Parent and Time. The receipt's Entry is the last of them.
	Append ActionKind = "append"
	// Reply gives Answer to a dialog. The first answer wins.
	Reply ActionKind = "reply"
	// ReportScreen answers an [Update.ScreenRequest] with Screen.
	ReportScreen ActionKind = "report_screen"
	// RunShell runs Shell and adds it to history. Submit returns when the command has
	// ended, with the result in the receipt. Ending the context stops the command.
	RunShell ActionKind = "shell"
	// Warm opens the connection to the model ahead of a prompt. It records nothing.
	Warm ActionKind = "warm"
)

// QueueMode is how many queued prompts are delivered at once.
type QueueMode string

// The queue modes. The default is OneAtATime.
const (
	OneAtATime QueueMode = "one-at-a-time"
	All        QueueMode = "all"
)

// Settings are the choices that are recorded in a session and outlast a restart.
type Settings struct {
	// Model is a pattern in a [Configure] action, and provider/id once recorded.
	Model        string            `json:"model,omitempty" cbor:"1,keyasint,omitempty"`
	Thinking     llm.ThinkingLevel `json:"thinking,omitempty" cbor:"2,keyasint,omitempty"`
	SteeringMode QueueMode         `json:"steering_mode,omitempty" cbor:"3,keyasint,omitempty"`
	FollowUpMode QueueMode         `json:"follow_up_mode,omitempty" cbor:"4,keyasint,omitempty"`
	// Tools names the active tools. Nil leaves the choice to the plugins.
	Tools *[]string `json:"tools,omitempty" cbor:"5,keyasint,omitempty"`
	// BaseURL is where Model is served, if it was given for a local server.
	BaseURL string `json:"base_url,omitempty" cbor:"6,keyasint,omitempty"`
	// AutoCompaction and AutoRetry override the settings files.
	AutoCompaction Switch `json:"auto_compaction,omitempty" cbor:"7,keyasint,omitempty"`
	AutoRetry      Switch `json:"auto_retry,omitempty" cbor:"8,keyasint,omitempty"`
	// Check is a command that must pass before a run is done, as with --until, or [NoCheck].
	Check string `json:"check,omitempty" cbor:"30,keyasint,omitempty"`
}

// Switch is on, off or not set.
type Switch string

// The positions of a switch.
const (
	On  Switch = "on"
	Off Switch = "off"
)

// Or reports whether the switch is on, or returns unset if it is not set.
func (s Switch) Or(unset bool) bool { return s == On || s == "" && unset }

// Ack is how safe an acknowledged commit is.
type Ack string

// The acknowledgements.
const (
	// Synced is on stable storage.
	Synced Ack = "synced"
	// Replicated is stored by a fleet's servers.
	Replicated Ack = "replicated"
	// Volatile is in a session that has no file.
	Volatile Ack = "volatile"
)

// Receipt is the proof of a submission, and later of its outcome.
type Receipt struct {
	// ID is zero for an action that is finished when it is acknowledged.
	ID     WorkID  `json:"id,omitzero"`
	Key    string  `json:"key,omitempty"`
	Ack    Ack     `json:"ack"`
	Cursor Cursor  `json:"cursor"` // the commit that admitted it
	Status Status  `json:"status"`
	Entry  EntryID `json:"entry,omitzero"`
	// Repeated is set when the key had been submitted before.
	Repeated bool     `json:"repeated,omitzero"`
	Outcome  *Outcome `json:"outcome,omitempty"`
	// Shell is the result of a [RunShell] action.
	Shell *ShellResult `json:"shell,omitempty"`
}
