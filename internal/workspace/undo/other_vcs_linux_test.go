package undo_test

import "testing"

func TestOnlyRemovalsAreTakenBackInAnotherSystemsData(t *testing.T) {
	a := monitored(t)
	for _, dir := range []string{".hg", ".jj", ".svn"} {
		a.put(dir+"/store/data/a", "history")
		a.put(dir+"/head", "old")
		a.roundTrip("rm -r " + dir + "/store")
		says(t, a.undo(a.run("cd "+dir+"; rm head; touch next")), "Path:"+dir+"/ Action:left")
		a.user("test ! -e " + dir + "/head; test -e " + dir + "/next")
	}
}
