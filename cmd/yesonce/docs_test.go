package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	documentedCommand = regexp.MustCompile("(?m)(?:^|[`( ])yesonce ([a-z][^`|#;)\n]*)")
	longFlag          = regexp.MustCompile(` --([a-z-]+)`)
)

func TestTheDocsUseOnlyFlagsThatExist(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	root, checked := newRoot(), 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range documentedCommand.FindAllStringSubmatch(string(text), -1) {
			line, _, _ := strings.Cut(match[1], " -- ")
			command, _, err := root.Find(strings.Fields(line))
			if err != nil {
				continue // the word also opens file formats and names a container
			}
			if command.Name() == "postgres" {
				continue // its flags belong to the program that it runs
			}
			for _, flag := range longFlag.FindAllStringSubmatch(line, -1) {
				checked++
				if flag[1] != "help" && command.Flag(flag[1]) == nil {
					t.Errorf("%s: `yesonce %s` has no flag --%s", page, line, flag[1])
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no flag in the docs")
	}
}
