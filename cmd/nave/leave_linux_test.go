package main

import "testing"

func TestLeaveAsksOnATerminal(t *testing.T) {
	undoJoinsAfter(t)
	token := joinAndIdentify(t)
	ask := func(answer string) *invocation {
		person, program := newTerminal(t)
		i := startReading(t, program, "leave", "eu-1").awaitText("[y/N]")
		_, err := person.WriteString(answer)
		must(t, err)
		return i
	}

	ask("\n").fails(1, "nothing was deleted")
	wantWorking(t, token)
	ask("y\n").succeeds("Revoked")
	wantNothingLeft(t)
}
