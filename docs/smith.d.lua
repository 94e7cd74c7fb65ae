---@meta smith
-- Generated from the API table by `make generate`; do not edit.

---@class smith.Autocomplete
---@field trigger string # How the words begin, such as "#".
---@field complete (fun(rest: string, ctx: smith.Context): (string|smith.Choice)[]?) # Gets the word without its trigger. The chosen value replaces the whole word.

---@class smith.Choice
---@field value string
---@field label? string # What is shown; the default is the value.
---@field description? string
---@field key? string # The one key that picks it in a permission dialog.
---@field preview? string|table # A component to show while it is selected.

---@class smith.CustomDialog
---@field title? string
---@field render (fun(width: integer, ctx: smith.Context): string|table) # Called at first, and after each key, resize and redraw.
---@field on_key (fun(key: string, ctx: smith.Context): any) # Gets a key's name, such as "a", "up" or "ctrl+x". Any value but nil closes the component, and is its result.

---@class smith.Question
---@field title string
---@field message? string
---@field body? string|table # A component to show under the title.
---@field timeout? integer # Milliseconds after which there is no answer.

---@class smith.SelectDialog
---@field title string
---@field message? string
---@field body? string|table # A component to show under the title.
---@field timeout? integer # Milliseconds after which there is no answer.
---@field options (string|smith.Choice)[]
---@field preview? (fun(value: string, ctx: smith.Context): string|table|nil) # Makes an option's preview when it is first selected.

---@class smith.TextDialog
---@field title string
---@field message? string
---@field body? string|table # A component to show under the title.
---@field timeout? integer # Milliseconds after which there is no answer.
---@field placeholder? string # For input: shown while it is empty.
---@field text? string # For editor: its first content.

---@class smith.WidgetOptions
---@field placement? "above_editor"|"below_editor" # The default is above.

---@class smith
local smith = {}

---@class smith.Context
local ctx = {}

smith.ui = {}

ctx.ui = {}

---Offers a list that can be filtered, and returns the chosen value. Like every dialog, it returns nil if the user cancels, and at once if there is no UI.
---@param dialog string|smith.SelectDialog
---@return string
function smith.ui.select(dialog) end

---Asks for a decision that takes one key, and returns the chosen value. Keys that were already being typed do not answer it.
---@param dialog string|smith.SelectDialog
---@return string
function smith.ui.permission(dialog) end

---Asks a question, and returns true for yes and false for no.
---@param question string|smith.Question
---@return boolean
function smith.ui.confirm(question) end

---Asks for one line.
---@param dialog string|smith.TextDialog
---@return string
function smith.ui.input(dialog) end

---Has the user write or change several lines.
---@param dialog string|smith.TextDialog
---@return string
function smith.ui.editor(dialog) end

---Shows a component in the editor's place, until it has a result or the user presses Esc.
---@param dialog smith.CustomDialog
---@return any
function smith.ui.custom(dialog) end

---Returns the editor's text, or nil if there is no UI.
---@return string
function smith.ui.get_editor_text() end

---Returns the theme's name, or nil if there is no UI.
---@return string
function smith.ui.get_theme() end

---Shows a message in the transcript. No model sees it.
---@param text string
---@param level? "info"|"warning"|"error"
function smith.ui.notify(text, level) end

---Shows a short status in the footer, under a key; nil removes it.
---@param key string
---@param component? string|table
function smith.ui.set_status(key, component) end

---Shows a component beside the editor, under a key; nil removes it.
---@param key string
---@param component? string|table
---@param options? smith.WidgetOptions
function smith.ui.set_widget(key, component, options) end

---Replaces the header; nil restores it.
---@param component? string|table
function smith.ui.set_header(component) end

---Replaces the footer; nil restores it.
---@param component? string|table
function smith.ui.set_footer(component) end

---Replaces the word that shows while the agent works; nil restores it.
---@param text? string
function smith.ui.set_working_message(text) end

---Sets the window's title; nil restores it.
---@param text? string
function smith.ui.set_title(text) end

---Switches to a theme, without saving the choice.
---@param name string
function smith.ui.set_theme(name) end

---Replaces the editor's text. The user's undo key brings the old text back.
---@param text string
function smith.ui.set_editor_text(text) end

---Inserts text in the editor, as a paste would.
---@param text string
function smith.ui.paste_to_editor(text) end

---Has the open custom component rendered again, for a change that no key made.
function smith.ui.redraw() end

---The same as `smith.ui.select`.
---@param dialog string|smith.SelectDialog
---@return string
function ctx.ui.select(dialog) end

---The same as `smith.ui.permission`.
---@param dialog string|smith.SelectDialog
---@return string
function ctx.ui.permission(dialog) end

---The same as `smith.ui.confirm`.
---@param question string|smith.Question
---@return boolean
function ctx.ui.confirm(question) end

---The same as `smith.ui.input`.
---@param dialog string|smith.TextDialog
---@return string
function ctx.ui.input(dialog) end

---The same as `smith.ui.editor`.
---@param dialog string|smith.TextDialog
---@return string
function ctx.ui.editor(dialog) end

---The same as `smith.ui.custom`.
---@param dialog smith.CustomDialog
---@return any
function ctx.ui.custom(dialog) end

---The same as `smith.ui.get_editor_text`.
---@return string
function ctx.ui.get_editor_text() end

---The same as `smith.ui.get_theme`.
---@return string
function ctx.ui.get_theme() end

---The same as `smith.ui.notify`.
---@param text string
---@param level? "info"|"warning"|"error"
function ctx.ui.notify(text, level) end

---The same as `smith.ui.set_status`.
---@param key string
---@param component? string|table
function ctx.ui.set_status(key, component) end

---The same as `smith.ui.set_widget`.
---@param key string
---@param component? string|table
---@param options? smith.WidgetOptions
function ctx.ui.set_widget(key, component, options) end

---The same as `smith.ui.set_header`.
---@param component? string|table
function ctx.ui.set_header(component) end

---The same as `smith.ui.set_footer`.
---@param component? string|table
function ctx.ui.set_footer(component) end

---The same as `smith.ui.set_working_message`.
---@param text? string
function ctx.ui.set_working_message(text) end

---The same as `smith.ui.set_title`.
---@param text? string
function ctx.ui.set_title(text) end

---The same as `smith.ui.set_theme`.
---@param name string
function ctx.ui.set_theme(name) end

---The same as `smith.ui.set_editor_text`.
---@param text string
function ctx.ui.set_editor_text(text) end

---The same as `smith.ui.paste_to_editor`.
---@param text string
function ctx.ui.paste_to_editor(text) end

---The same as `smith.ui.redraw`.
function ctx.ui.redraw() end

---Replaces the layout: a column of components and slots, with the transcript and then the editor among them.
---@param layout table
function smith.ui.set_layout(layout) end

---Completes the words in the editor that begin with a trigger.
---@param provider smith.Autocomplete
function smith.ui.add_autocomplete(provider) end

---Sees each key, by name, before the editor does, and takes it by returning true.
---@param handler fun(key: string, ctx: smith.Context): boolean?
function smith.ui.on_terminal_input(handler) end

utf8 = {}

---@type string
utf8.charpattern = ""

---@param ... integer
---@return string
function utf8.char(...) end

---@param s string
---@param i? integer
---@param j? integer
---@return integer ...
function utf8.codepoint(s, i, j) end

---@param s string
---@return fun(): integer, integer
function utf8.codes(s) end

---@param s string
---@param i? integer
---@param j? integer
---@return integer? length
---@return integer? invalid_at
function utf8.len(s, i, j) end

---@param s string
---@param n integer
---@param i? integer
---@return integer?
function utf8.offset(s, n, i) end

return smith
