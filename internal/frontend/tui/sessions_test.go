package tui_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func TestResumePreviewsRenamesAndDeletes(t *testing.T) {
	x := newTerminal(t, 70, 40, "say Here.")
	x.write("shop/.git/HEAD", "ref: refs/heads/main\n")
	shop := smith.Options{Dir: filepath.Join(x.home, "shop"), Env: x.env}
	saveHistory(t, shop, 3)
	x.start("")
	x.ask("hello", "Here.")
	x.enter("/resume")
	x.see("─ Sessions ─")
	x.press("C-d")
	x.see("that session is open")
	x.press("Tab")
	x.see("Sessions of all projects")
	x.types("shop")
	x.see("❯ question 3?", "answer 3.")

	x.press("C-r")
	x.enter("tidy up")
	x.see("▸   tidy up")
	check.Equal(x, check.Must(app.Sessions(shop))[0].Name, "tidy up")
	x.press("Escape")
	x.gone("─ Sessions")

	x.enter("/resume")
	x.see("─ Sessions ─")
	x.types("\tshop")
	x.see("▸   tidy up")
	x.press("C-d", "Enter") // The first choice keeps it.
	shop.Continue = true
	open := check.Must(smith.Open(t.Context(), shop))
	x.press("C-d", "Down", "Enter")
	x.see("it is open in another smith")
	check.NoError(x, open.Close())
	x.press("C-d", "Down", "Enter")
	x.see("Nothing matches")
	check.Equal(x, len(check.Must(app.Sessions(shop))), 0)
}

func TestResumeFindsWhatWasSaidAndContinuesInItsProject(t *testing.T) {
	x := newTerminal(t, 70, 40, "say Open it.\n---\nsay We could sell Pineapples there.\n---\n"+
		`call ls {"path":"."}`+"\n---\nsay Listed.")
	x.write("shop/till.txt", "")
	x.enter("cd ~/shop; smith --model anthropic/scripted --allow partial -p hello more; cd ~/project; echo saved$?")
	x.see("saved0")
	x.launch("smith --model anthropic/scripted --allow partial -r")
	x.see("Sessions of all projects") // This one has none.
	x.types("pineapples sell")
	x.see("▸   hello", "sell Pineapples there.")
	x.press("Enter")
	x.see("❯ more", "  ~/shop ")
	turnEnd := regexp.MustCompile(`(?m)^─ \d+(\.\d)?s · \$`)
	x.until("both turns' last lines", func() bool { return len(turnEnd.FindAllString(x.all(), -1)) == 2 })
	x.ask("look", "Listed.")
	check.Contains(x, x.lastRequest(), "till.txt")
}

func TestAResumedTurnThatIsLongerThanAPageHasItsLastLine(t *testing.T) {
	x := newTerminal(t, 70, 20, "")
	s := check.Must(smith.Open(t.Context(), smith.Options{Dir: filepath.Join(x.home, "project"), Env: x.env}))
	entries := []session.Entry{{Message: llm.TextMessage(llm.User, "count")}}
	for range 120 {
		reply := llm.TextMessage(llm.Assistant, "One more.")
		reply.Usage = &llm.Usage{Cost: 0.01}
		entries = append(entries, session.Entry{Message: reply})
	}
	check.Must(session.Act(t.Context(), s, session.Action{Kind: session.Append, Entries: entries}))
	check.NoError(x, s.Close())
	x.start("-c")
	x.see("s · $1.200")
}

func TestTheTreeReadsLikeTheTranscript(t *testing.T) {
	x := newTerminal(t, 70, 40, `call read {"path": "notes.txt"}`+"\n---\nsay Read it.")
	x.write("project/notes.txt", "milk")
	x.start("")
	x.ask("look", "Read it.")
	x.enter("/tree")
	x.see("you   look", "smith Read it.")
	check.Lacks(x, x.screen(), "smith read", "tool  ")
	x.press("C-d")
	x.see("smith read notes.txt", "tool  ")
	check.Lacks(x, x.screen(), `{"`)
}
