package main

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestADaemonsArgumentsShowNoPassword(t *testing.T) {
	given := []string{"mount", "a=ducklake:postgres:dbname=lake password=hunter2", "ducklake:postgres:postgresql://ann:hunter2@db/lake", "mnt"}
	shown, variables := hideAddresses(given)
	assert.Equal(t, "a password is shown", strings.Contains(strings.Join(shown, " "), "hunter2"), false)

	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	assert.Equal(t, "what the daemon gets", restoreAddresses(shown), given)
}
