package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+)  +(\S.*)$`)
	// sharedFlag matches what nearly every command has, and the topic "connection" explains.
	sharedFlag = regexp.MustCompile(`(?m)^ +(-h, --help|--(context|kubeconfig) string +(Kubeconfig context of the hub|Path of the hub's)).*\n`)
)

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
	overview, err := output(nave, "help")
	if err != nil {
		return nil, err
	}
	var index, sections bytes.Buffer
	header(&index, "Command", "Purpose")
	_, listed, _ := strings.Cut(overview, "Available Commands:")
	for _, command := range listedCommand.FindAllStringSubmatch(listed, -1) {
		name := command[1]
		if name == "help" {
			continue
		}
		help, err := output(nave, "help", name)
		if err != nil {
			return nil, err
		}
		row(&index, fmt.Sprintf("[`nave %s`](#nave-%[1]s)", name), command[2])
		about, usage, _ := strings.Cut(help, "Usage:")
		usage, _, _ = strings.Cut(sharedFlag.ReplaceAllString(usage, ""), "kubectl's other connection flags")
		fmt.Fprintf(&sections, "\n## nave %s\n\n%s```text\nUsage:%s\n```\n", name, asMarkdown(about), strings.TrimRight(usage, "\n"))
	}
	connection, err := output(nave, "help", "connection")
	fmt.Fprintf(&sections, "\n## Connection flags\n\n```text\n%s\n```\n", strings.TrimSpace(connection))
	return append(index.Bytes(), sections.Bytes()...), err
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
