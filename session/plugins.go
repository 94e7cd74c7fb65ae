package session

import "encoding/json"

// PluginQuery is a frontend's question to the loaded plugins. It is not recorded.
// Each field that is set fills the [PluginView] field that its comment names, or
// else the one of the same name.
type PluginQuery struct {
	Commands bool `json:"commands,omitzero"`
	Tools    bool `json:"tools,omitzero"`
	Plugins  bool `json:"plugins,omitzero"`
	UI       bool `json:"ui,omitzero"`

	// Complete fills Completions.
	Complete *CompleteQuery `json:"complete,omitempty"`
	// Render and Preview fill Component.
	Render  *RenderQuery  `json:"render,omitempty"`
	Preview *PreviewQuery `json:"preview,omitempty"`
	// Frame fills Component and Done.
	Frame *FrameQuery `json:"frame,omitempty"`
	// Key offers a key, such as "a" or "ctrl+x", to the input handlers. It fills KeyTaken.
	Key string `json:"key,omitempty"`
	// Editor asks the plugins that extend the editor, unless an input handler has taken Key.
	Editor *EditorQuery `json:"editor,omitempty"`
	// Pick runs the picker of the command with this name. It fills Picked.
	Pick string `json:"pick,omitempty"`
	// ListKey fills List.
	ListKey *ListKeyQuery `json:"list_key,omitempty"`
	// Shortcut runs the shortcut that has this key.
	Shortcut string `json:"shortcut,omitempty"`

	// Client, if set, is any name that the asker alone uses. The dialogs that the query opens carry it.
	Client string `json:"client,omitempty"`
}

// IsReadOnly reports whether the query only lists what is registered, and calls no plugin.
func (q PluginQuery) IsReadOnly() bool {
	return q == PluginQuery{Commands: q.Commands, Tools: q.Tools, Plugins: q.Plugins, Client: q.Client}
}

// IsRepeatable reports whether the query is safe to send twice. A key press is not.
func (q PluginQuery) IsRepeatable() bool {
	return q.Key == "" && q.Shortcut == "" && q.Pick == "" && q.ListKey == nil &&
		(q.Frame == nil || q.Frame.Key == "" && q.Frame.Text == nil) && (q.Editor == nil || q.Editor.Key == "")
}

// CompleteQuery asks how Text may continue: as the argument of Command, or with
// no Command as a word that begins with one of [PluginUI.Triggers].
type CompleteQuery struct {
	Command string `json:"command,omitempty"`
	Text    string `json:"text"`
}

// RenderQuery asks how to show an Entry, or else a call of Tool or its Result.
type RenderQuery struct {
	Entry  *Entry          `json:"entry,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	Result *ShownResult    `json:"result,omitempty"`
}

// ShownResult is a tool's result as its renderer gets it.
type ShownResult struct {
	Content string          `json:"content" doc:"Its text."`
	Details json.RawMessage `json:"details,omitempty"`
	IsError bool            `json:"is_error"`
}

// PreviewQuery asks for the preview of an option in an open select dialog.
type PreviewQuery struct {
	// Handle comes with the dialog's Data.
	Handle string `json:"handle"`
	Option string `json:"option"`
}

// ListKeyQuery presses one of an open select dialog's keys, while Option is selected.
type ListKeyQuery struct {
	// Handle and Key come with the dialog's Data.
	Handle string `json:"handle"`
	Key    string `json:"key"`
	Option string `json:"option,omitempty"`
}

// FrameQuery asks how an open custom dialog looks, after it has handled Key or Text.
type FrameQuery struct {
	// Handle comes with the dialog's Data.
	Handle string `json:"handle"`
	Width  int    `json:"width,omitzero"`
	Key    string `json:"key,omitempty"`
	// Text is the new content of the input named Input, or with no Input, what was pasted.
	Text  *string `json:"text,omitempty"`
	Input string  `json:"input,omitempty"`
}

// PluginView answers a [PluginQuery].
type PluginView struct {
	Commands []CommandInfo `json:"commands,omitempty"`
	Tools    []ToolInfo    `json:"tools,omitempty"`
	Plugins  []PluginInfo  `json:"plugins,omitempty"`
	UI       PluginUI      `json:"ui,omitzero"`

	Completions []Completion `json:"completions,omitempty"`
	// Component is a component tree. If it is empty, the frontend shows its default.
	Component json.RawMessage `json:"component,omitempty"`
	// Picked is the arguments that the user chose, or nil if they cancelled.
	// It is empty if the command has no picker.
	Picked *string `json:"picked,omitempty"`
	// List is a select dialog's new list, if a key has changed it.
	List   *List       `json:"list,omitempty"`
	Editor *EditorView `json:"editor,omitempty"`
	// Done says that a custom dialog has its result, and is to be answered.
	Done     bool `json:"done,omitzero"`
	KeyTaken bool `json:"key_taken,omitzero"`
}

// Provenance says which plugin something comes from.
type Provenance struct {
	Plugin string `json:"plugin" doc:"The plugin's name."`
	Source string `json:"source" doc:"The plugin's path, or built-in."`
}

// CommandInfo describes a registered command.
type CommandInfo struct {
	Name         string `json:"name"`
	Description  string `json:"description,omitempty"`
	ArgumentHint string `json:"argument_hint,omitempty"`
	Expands      bool   `json:"expands,omitzero" doc:"Set if the command stands for a prompt."`
	Picks        bool   `json:"picks,omitzero" doc:"Set if it has a picker."`
	Fallback     bool   `json:"fallback,omitzero" doc:"Set if it gives way to another of its name."`
	Provenance
}

// ToolInfo describes a registered tool.
type ToolInfo struct {
	Name             string         `json:"name"`
	Label            string         `json:"label,omitempty"`
	Description      string         `json:"description"`
	Parameters       map[string]any `json:"parameters"`
	PromptSnippet    string         `json:"prompt_snippet,omitempty"`
	PromptGuidelines []string       `json:"prompt_guidelines,omitempty"`
	ReadOnly         bool           `json:"read_only"`
	Active           bool           `json:"active" doc:"The model is offered it."`
	Exposure         string         `json:"exposure" type:"\"direct\"|\"deferred\"|\"codemode\""`
	ToolSource       string         `json:"tool_source,omitempty" doc:"The prefix of the source that it comes from."`
	RendersCall      bool           `json:"renders_call"`
	RendersResult    bool           `json:"renders_result"`
	Provenance
}

// PluginInfo describes a plugin.
type PluginInfo struct {
	Name       string              `json:"name"`
	Source     string              `json:"source" doc:"Its path, or built-in."`
	Tier       int                 `json:"tier" doc:"0 is built in, 1 is the user's, and 2 is a stranger's WASM."`
	Grants     []string            `json:"grants" doc:"Its capabilities. A built-in plugin has them all."`
	Loaded     bool                `json:"loaded" doc:"False if it failed to load."`
	Error      string              `json:"error,omitempty" doc:"Its last failure."`
	Registered map[string][]string `json:"registered" doc:"The names of its tools, commands, events and so on, by kind."`
}

// PluginUI is what plugins add to a terminal UI.
type PluginUI struct {
	// Layout is a component tree, or empty for the default layout.
	Layout    json.RawMessage `json:"layout,omitempty"`
	Shortcuts []ShortcutInfo  `json:"shortcuts,omitempty"`
	// Renderers lists the entry types that have one.
	Renderers []string `json:"renderers,omitempty"`
	// Triggers are the prefixes of the words that plugins complete.
	Triggers []string `json:"triggers,omitempty"`
	// HasEditor is set if a plugin extends the editor.
	HasEditor bool `json:"has_editor,omitzero"`
	// WantsKeys is set if a plugin sees every key first.
	WantsKeys  bool     `json:"wants_keys,omitzero"`
	ThemePaths []string `json:"theme_paths,omitempty"`
}

// ShortcutInfo describes a registered shortcut.
type ShortcutInfo struct {
	Key         string `json:"key"`
	Description string `json:"description,omitempty"`
}

// Completion is one way to continue what has been typed.
type Completion struct {
	Value       string `json:"value"`
	Label       string `json:"label,omitempty"`
	Description string `json:"description,omitempty"`
}
