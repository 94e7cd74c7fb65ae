package transcript_test

import (
	"strings"
	"testing"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/session"
)

func TestWorkThatATornWritePutsInDoubtHasAName(t *testing.T) {
	round := session.Work{
		ID: 1, Kind: session.RoundWork, Status: session.Waiting, Effects: []session.Effect{{Evidence: session.Unknown}},
	}
	report, err := transcript.FindUnfinished(t.Context(), nil, &session.Snapshot{Work: []session.Work{round}})
	if err != nil {
		t.Fatal(err)
	}
	if want := "unknown outcome  whatever the torn end of the file recorded"; !strings.Contains(report.String(), want) {
		t.Errorf("the report lacks %q:\n%s", want, report)
	}
}
