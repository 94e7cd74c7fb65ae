package keymap

// defaults has one action a line: its name, its keys and what it does. A key
// may serve several actions, since each part of the UI handles only its own.
const defaults = `
tui.input.submit               | enter                         | Send; steer while the agent works
app.message.followUp           | alt+enter                     | Queue a follow-up
app.message.dequeue            | alt+up                        | Take the queue back into the editor
tui.input.newLine              | ctrl+j shift+enter            | New line
tui.input.tab                  | tab                           | Complete
app.interrupt                  | escape                        | Stop the agent; twice opens the tree
app.clear                      | ctrl+c                        | Clear the editor; twice exits
app.exit                       | ctrl+d                        | Exit, if the editor is empty
app.suspend                    | ctrl+z                        | Suspend
app.editor.external            | ctrl+g                        | Edit the draft in $EDITOR
app.history.search             | ctrl+r                        | Search earlier prompts
app.clipboard.pasteImage       | ctrl+v                        | Paste an image
app.message.copy               | ctrl+x                        | Copy the last answer
app.model.select               | ctrl+l                        | Choose a model
app.model.cycleForward         | ctrl+p                        | Next model
app.model.cycleBackward        | ctrl+shift+p alt+p            | Previous model
app.thinking.cycle             | shift+tab                     | Next thinking level
app.thinking.toggle            | ctrl+t                        | Fold or unfold thinking
app.tools.expand               | ctrl+o                        | Open the whole transcript, full screen
app.tools.background           | ctrl+b                        | Move the running command to the background
app.agents.open                | alt+a                         | Open a sub-agent's transcript
app.agents.next                | right tab                     | In a sub-agent's transcript: the next one
app.agents.previous            | left shift+tab                | In a sub-agent's transcript: the previous one
app.session.new                |                               | Start a new session
app.session.tree               |                               | Open the session tree
app.session.fork               |                               | Fork from an earlier prompt
app.session.resume             |                               | Resume another session
tui.editor.cursorUp            | up                            | Line up, or the previous prompt
tui.editor.cursorDown          | down                          | Line down, or the next prompt
tui.editor.cursorLeft          | left ctrl+b                   | Left
tui.editor.cursorRight         | right ctrl+f                  | Right
tui.editor.cursorWordLeft      | alt+left ctrl+left alt+b      | Word left
tui.editor.cursorWordRight     | alt+right ctrl+right alt+f    | Word right
tui.editor.cursorLineStart     | home ctrl+a                   | Start of line
tui.editor.cursorLineEnd       | end ctrl+e                    | End of line
tui.editor.jumpForward         | ctrl+]                        | Jump to the next character typed
tui.editor.jumpBackward        | ctrl+alt+]                    | Jump back to the next character typed
tui.editor.deleteCharBackward  | backspace shift+backspace ctrl+h | Delete left
tui.editor.deleteCharForward   | delete shift+delete ctrl+d    | Delete right
tui.editor.deleteWordBackward  | ctrl+w alt+backspace          | Kill the word to the left
tui.editor.deleteWordForward   | alt+d alt+delete              | Kill the word to the right
tui.editor.deleteToLineStart   | ctrl+u                        | Kill to the start of the line
tui.editor.deleteToLineEnd     | ctrl+k                        | Kill to the end of the line
tui.editor.yank                | ctrl+y                        | Paste what was killed
tui.editor.yankPop             | alt+y                         | Swap that for what was killed before
tui.editor.undo                | ctrl+- ctrl+_ ctrl+/          | Undo
tui.select.up                  | up ctrl+p                     | In a list: up
tui.select.down                | down ctrl+n                   | In a list: down
tui.select.pageUp              | pageup                        | In a list: page up
tui.select.pageDown            | pagedown                      | In a list: page down
tui.select.confirm             | enter                         | In a list: choose
tui.select.cancel              | escape ctrl+c                 | In a list: cancel
app.decision.accept            | ctrl+a                        | In a decision: take the first option
app.session.rename             | ctrl+r                        | In /resume: rename the session
app.session.delete             | ctrl+d                        | In /resume: delete the session
app.tree.editLabel             | shift+l                       | In the tree: label the entry
app.tree.filter.default        | ctrl+d                        | In the tree: show tool calls
app.tree.filter.noTools        | ctrl+t                        | In the tree: hide tool calls
app.tree.filter.userOnly       | ctrl+u                        | In the tree: only prompts
app.tree.filter.labeledOnly    | ctrl+l                        | In the tree: only labelled entries
app.tree.filter.all            | ctrl+a                        | In the tree: show everything
tui.altScreen.search           | ctrl+s ctrl+shift+f           | Search the whole transcript
tui.altScreen.searchNext       | enter ctrl+g up               | In a search: the match before
tui.altScreen.searchPrevious   | shift+enter ctrl+shift+g down | In a search: the match after
tui.altScreen.searchClose      | escape ctrl+c                 | In a search: close it
tui.altScreen.pageUp           | pageup                        | Scroll a page up
tui.altScreen.pageDown         | pagedown                      | Scroll a page down
tui.altScreen.lineUp           | shift+up                      | Scroll a line up
tui.altScreen.lineDown         | shift+down                    | Scroll a line down
tui.altScreen.previousPrompt   | ctrl+up ctrl+shift+up         | Scroll to the previous prompt
tui.altScreen.nextPrompt       | ctrl+down ctrl+shift+down     | Scroll to the next prompt
tui.altScreen.top              | ctrl+home                     | Scroll to the start
tui.altScreen.bottom           | ctrl+end                      | Scroll to the end
`
