package cli

import "context"

func (in *invocation) dispatch(ctx context.Context, args []string) error {
	if len(args) > 0 {
		if c, ok := findCommand(args[0]); ok {
			return in.runCommand(ctx, c, args[1:])
		}
	}
	return usagef("name a command")
}
