package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestOptionsAreSpelledAsFlags(t *testing.T) {
	got := withFlags("column a_b has ‹bonjour›; pass ‹allow_data› /x or ‹type›")
	if want := "column a_b has ‹bonjour›; pass --allow-data /x or --type"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLibrariesNameOptionsThatExistAndNoFlags(t *testing.T) {
	flagInText := regexp.MustCompile(`(?m)^[^/\n]*"[^"\n]*?(--[a-z-]+)`)
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path == "../../cmd" || path == "../../test" {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}

		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for _, option := range optionName.FindAllString(string(source), -1) {
			if !isFlag(withFlags(option)) {
				t.Errorf("%s names %s, which no command has", path, option)
			}
		}
		for _, match := range flagInText.FindAllStringSubmatch(string(source), -1) {
			if isFlag(match[1]) {
				t.Errorf("%s names the flag %s; write it as an option, between ‹ and ›", path, match[1])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
