-- The prompt of /init.

return [[
Write an AGENTS.md at the top of this project: the instructions that a coding agent gets at the start of each session.

First read the README, the build and CI files, a little of the code and its tests, the latest commit messages, and any
instructions for other agents (CLAUDE.md, .cursor/rules, .github/copilot-instructions.md).

Put in only what an agent would get wrong or be slow to find:
- the commands to build, lint, and run all tests or a single one; try those that are quick and harmless
- how the parts fit together, where that takes several files to see
- conventions that the code follows and no tool enforces
- generated files, and anything else that must not be edited by hand

Keep it under 60 lines. Leave out general advice, lists of files, and whatever you could not confirm.
If AGENTS.md exists, keep what people wrote there, and only correct and add. A CLAUDE.md is read too, so refer to it
and do not repeat it. Change no other file.]]
