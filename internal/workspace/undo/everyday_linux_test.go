package undo_test

import (
	"os"
	"testing"
)

func TestAModeThatIsSetThroughAnACLComesBack(t *testing.T) {
	a := monitored(t)
	a.user("mkdir -m 700 private; mkdir -m 755 public")
	a.roundTrip("cp -a private/. public")
}

func TestReadingTheUsersOpenDatabaseLeavesNothingToUndo(t *testing.T) {
	a := monitored(t)
	a.put("db-shm", "old")
	server, err := os.OpenFile(a.path("db-shm"), os.O_RDWR, 0)
	a.must(err)
	defer server.Close()
	a.whole(a.undo(a.run("printf new >db-shm; touch report")))
	a.has("db-shm=new")
}
