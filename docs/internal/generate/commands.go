package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+)  +(\S.*)$`)
	// sharedFlag matches what nearly every command has, and the topic "connection" explains.
	sharedFlag = regexp.MustCompile(`(?m)^ +(-h, --help|--(context|kubeconfig) string +(Kubeconfig context of the hub|Path of the hub's)).*\n`)
)

const subcommands = "Available Commands:"

// commandReference quotes the help of a binary that it builds.
func commandReference() ([]byte, error) {
	dir, err := os.MkdirTemp("", "nave-reference-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	nave := filepath.Join(dir, "nave")
	if _, err := output("go", "build", "-o", nave, "./cmd/nave"); err != nil {
		return nil, err
	}
	var index, sections bytes.Buffer
	header(&index, "Command", "Purpose")
	if err := describeCommands(&index, &sections, nave); err != nil {
		return nil, err
	}
	connection, err := output(nave, "help", "connection")
	fmt.Fprintf(&sections, "\n## Connection flags\n\n```text\n%s\n```\n", strings.TrimSpace(connection))
	return append(index.Bytes(), sections.Bytes()...), err
}

// describeCommands adds a row and a section for each command below parent. One that only groups others gets neither.
func describeCommands(index, sections *bytes.Buffer, nave string, parent ...string) error {
	overview, err := output(nave, append([]string{"help"}, parent...)...)
	if err != nil {
		return err
	}
	_, listed, _ := strings.Cut(overview, subcommands)
	for _, command := range listedCommand.FindAllStringSubmatch(listed, -1) {
		path := append(slices.Clone(parent), command[1])
		name := strings.Join(path, " ")
		if name == "help" {
			continue
		}
		help, err := output(nave, append([]string{"help"}, path...)...)
		if err != nil {
			return err
		}
		if strings.Contains(help, subcommands) && name != "completion" {
			if err := describeCommands(index, sections, nave, path...); err != nil {
				return err
			}
			continue
		}
		row(index, fmt.Sprintf("[`nave %s`](#nave-%s)", name, strings.Join(path, "-")), command[2])
		about, usage, _ := strings.Cut(help, "Usage:")
		usage, _, _ = strings.Cut(sharedFlag.ReplaceAllString(usage, ""), "kubectl's other connection flags")
		fmt.Fprintf(sections, "\n## nave %s\n\n%s```text\nUsage:%s\n```\n", name, asMarkdown(about), strings.TrimRight(usage, "\n"))
	}
	return nil
}

var literalInHelp = regexp.MustCompile(`"((?:nave|kubectl|make|kustomize|git) [^"]*)"|\B(--[a-z][a-z-]*|-[a-zA-Z]\b)`)

// asMarkdown sets the commands and flags in a help text as code.
func asMarkdown(help string) string {
	return escapeHTML(literalInHelp.ReplaceAllString(help, "`$1$2`"))
}

func output(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...) //nolint:noctx // Only a signal to the whole process ends it.
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(out), nil
}
